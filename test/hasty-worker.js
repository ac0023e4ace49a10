// The Worker, with receipts whose alarms ring ten minutes early once it has been asked for /hurry.
import * as worker from "worker";

export * from "worker";

let isHurried = false;

export class Receipt extends worker.Receipt {
  constructor(ctx, env) {
    super(ctx, env);
    const setAlarm = ctx.storage.setAlarm.bind(ctx.storage);
    ctx.storage.setAlarm = (at) => setAlarm(isHurried ? at - 600_000 : at);
  }
}

export default {
  fetch(request, env, ctx) {
    isHurried ||= new URL(request.url).pathname === "/hurry";
    return worker.default.fetch(request, env, ctx);
  },
};
