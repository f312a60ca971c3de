// Adds search, and ways to copy the link and to open it in the app, to a page that can be read without them.
"use strict";
const element = id => document.getElementById(id);

// So that "zoe" finds "Zoë".
const plain = text => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();

// Only the rows on show stay in the document, so a long list is as quick as a short one.
function makeSearchable(board, search) {
  const body = board.querySelector("tbody");
  const first = body.rows.length;
  const rows = [...board.querySelectorAll("tbody tr")];
  const count = document.createElement("p");
  const more = document.createElement("button");
  let names;
  let found = rows;
  let shown = first;
  const show = () => {
    body.replaceChildren(...found.slice(0, shown));
    more.hidden = found.length <= shown;
    count.textContent = found.length === 0 ? "Nothing matches."
      : found === rows && more.hidden ? "" : `${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
  };
  count.className = "note";
  count.setAttribute("role", "status");
  more.textContent = "Show more";
  more.addEventListener("click", () => {
    shown += Math.max(100, shown);
    show();
  });
  search.addEventListener("input", () => {
    names ??= rows.map(row => [...row.querySelectorAll("bdi")].map(name => plain(name.textContent)));
    const wanted = plain(search.value);
    // Whoever has exactly that name comes first, however many have it as a part of theirs.
    const exact = rows.filter((row, at) => names[at][0] === wanted);
    const partial = rows.filter((row, at) => names[at][0] !== wanted && names[at].some(name => name.includes(wanted)));
    found = wanted ? exact.concat(partial) : rows;
    shown = first;
    show();
  });
  board.querySelector("details")?.remove();
  board.append(count, more);
  show();
}

function offerLink(steps) {
  // A visitor who came by an invite link keeps it: its address has just worked, and it may carry an invitation.
  const key = /#key=[0-9a-f]{64}/.exec(steps.dataset.link)?.[0];
  const invited = key && location.protocol === "https:" && location.hash.startsWith(key) && /^[\w#&=./-]+$/.test(location.hash);
  if (invited && (!steps.hidden || location.hash.replace(/\/current=\w+/, "") !== key)) {
    element("link").textContent = `${location.origin}/${location.hash}`;
    element("ask")?.remove();
    steps.hidden = false;
  }
  element("open").href = `lullwork:${element("link").textContent.replace(/^https:/, "")}`;
  element("launch").hidden = false;
  const copy = element("copy");
  copy.hidden = !navigator.clipboard;
  copy.addEventListener("click", () => navigator.clipboard.writeText(element("link").textContent).then(
    () => { copy.textContent = "Copied"; },
    () => getSelection().selectAllChildren(element("link"))));
}

if (element("steps")) offerLink(element("steps"));
if (element("search")) {
  for (const board of document.querySelectorAll(".board")) makeSearchable(board, element("search"));
  element("search").hidden = false;
}
