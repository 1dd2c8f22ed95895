// Conveniences only: every page works without this.
"use strict";

const REFRESH_MILLISECONDS = 2000;

async function fetchPage(address, options) {
  const reply = await fetch(address, options);
  if (!reply.ok) throw new Error(`${reply.status}`);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

// An element with data-live is kept up to date from that address, except while it is being used.
async function refresh() {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.length) return;
  if (!document.hidden) {
    const notice = document.getElementById("stale");
    try {
      const page = await fetchPage(parts[0].dataset.live);
      if (!page.getElementById(parts[0].id)) return location.reload();
      for (const part of parts) update(part, page.getElementById(part.id));
      notice.hidden = true;
    } catch (error) {
      notice.hidden = false;
      if (error.message === "401") return;
    }
  }
  setTimeout(refresh, REFRESH_MILLISECONDS);
}

function update(part, fresh) {
  const selection = getSelection();
  const inUse = part.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(part, true));
  if (fresh && !inUse && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
}

// The form within an element with data-submit is sent at once, and its answer takes the element's place.
async function submitInPlace(part) {
  const form = part.querySelector("form");
  const button = form.querySelector("button");
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: part.dataset.submit });
  try {
    const page = await fetchPage(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    part.replaceWith(page.getElementById(part.id));
  } catch {
    Object.assign(button, { disabled: false, textContent: label });
  }
}

// A run can take a while, and a second click must not start another.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  const question = event.key === "Escape" && event.target.closest("details.confirm[open]");
  if (question) {
    question.open = false;
    question.querySelector("summary").focus();
  }
});

document.querySelectorAll("[data-submit]").forEach(submitInPlace);
setTimeout(refresh, REFRESH_MILLISECONDS);
