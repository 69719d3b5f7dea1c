"use strict";

const $ = (id) => document.getElementById(id);

// Every tag reaches the page through here or through textContent, so it stays text.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function listItem(button, onclick) {
  button.onclick = onclick;
  return element("li", "", button);
}

function songButton(title, artist, isCurrent) {
  const button = element("button", "song", element("bdi", "", title), element("bdi", "faint", artist));
  button.setAttribute("aria-current", isCurrent);
  return button;
}

const some = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Segue's own server does not answer.
class StoppedError extends Error {}

// Fetches from Segue's server, and throws the true cause of a failure. `command` is the one that starts the server.
async function fetchFrom(command, path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (response?.ok) return response;
  const { error } = (await response?.json().catch(() => null)) ?? {};
  if (error) throw new Error(error);
  if (response && response.status !== 404) throw new Error(`Segue could not do that: ${response.statusText}.`);
  // A server that was started again on this port has another secret path, and knows nothing of this page.
  throw new StoppedError(`Segue has stopped. Run “${command}” again, and go on in the page that it opens.`);
}
