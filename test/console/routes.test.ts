import { expect, test } from "vitest";
import { FORMS } from "./forms.ts";
import { registeredActions } from "./routes.ts";

test("every POST route of the console has its line in forms.ts, by which a browser walks it", async () => {
  expect(Object.keys(FORMS).toSorted()).toEqual((await registeredActions()).toSorted());
});
