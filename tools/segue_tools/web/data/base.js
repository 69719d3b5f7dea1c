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

const songButton = (title, artist) =>
  element("button", "song line", element("bdi", "", title), element("bdi", "faint", artist));

const some = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
