import type { EventEmitter } from "node:events";

// An event of the process, since cli/start.ts is bundled apart from the commands.
const [LONG_RUN, events]: [string, EventEmitter] = ["assay:long-run", process];

/** For a command that is about to hold many objects. V8 is then told to keep its heap small. */
export const announceLongRun = () => void events.emit(LONG_RUN);

export const onLongRun = (listener: () => void) => void events.once(LONG_RUN, listener);
