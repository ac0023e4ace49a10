import { Pages } from "../page/pages.ts";
import { armsFindingsPage, armsSearchPage } from "./arms.tsx";
import { findingsPage } from "./findings.tsx";
import { searchPage } from "./search.tsx";

export const transcriptPages = new Pages();

transcriptPages.page(["read"], "/evaluations/:id/search", searchPage);
transcriptPages.page(["read"], "/evaluations/:id/findings", findingsPage);
transcriptPages.page(["read"], "/experiments/:id/search", armsSearchPage);
transcriptPages.page(["read"], "/experiments/:id/findings", armsFindingsPage);
