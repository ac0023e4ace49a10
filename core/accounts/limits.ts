export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

/** docs/reference/limits.md states these for users. */
export const ACCOUNT_LIMITS = {
  passwordMin: 10,
  passwordMax: 128,
  sessionDays: 14,
  invitationDays: 7,
  signInLinkMs: 5 * MINUTE_MS,
  passwordLinkMs: 60 * MINUTE_MS,
  verificationLinkMs: 24 * 60 * MINUTE_MS,
  hourlyMailsPerAddress: 5,
  hourlyMailsPerNetwork: 30,
  waitForMailServerMs: 15_000,
  keyDays: 90,
  ownedOrgs: 10,
  liveKeys: 500,
  openInvitations: 200,
  projects: 500,
} as const;
