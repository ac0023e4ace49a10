export * from "./blocks.tsx";
export * from "./form.tsx";
export { DraftNotices, Unsent } from "./refusal.tsx";
export * from "./status.tsx";
export * from "./table.tsx";
export * from "./text.tsx";
export { path, useVisit, withQuery } from "./visit.ts";
