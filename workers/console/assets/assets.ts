import idiomorph from "idiomorph/dist/idiomorph.min.js" with { type: "text" };
import base from "./base.css" with { type: "text" };
import script from "./browser.js" with { type: "text" };
import drafts from "./drafts.js" with { type: "text" };
import forms from "./forms.js" with { type: "text" };
import kit from "./kit.css" with { type: "text" };
import live from "./live.js" with { type: "text" };
import pages from "./pages.css" with { type: "text" };
import results from "./results.css" with { type: "text" };

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0f6b63"/><path fill="#fff" d="M5.5 5.5h5.5v5.5H5.5zM13 13h5.5v5.5H13zM5.5 13h5.5v5.5H5.5z"/><path fill="#fff" opacity=".45" d="M13 5.5h5.5v5.5H13z"/></svg>`;

/** The address changes with the text, so a browser may keep it for good. */
function asset(extension: string, type: string, text: string) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return { path: `/assets/console.${hash.toString(36)}.${extension}`, type: `${type}; charset=utf-8`, text };
}

export const ASSETS = {
  style: asset("css", "text/css", [base, kit, results, pages].join("\n")),
  script: asset("js", "text/javascript", [script, forms, drafts].join("\n")),
  live: asset("js", "text/javascript", [idiomorph, live].join(";\n")),
  icon: asset("svg", "image/svg+xml", ICON),
};
