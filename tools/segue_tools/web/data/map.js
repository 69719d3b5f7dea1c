const data = JSON.parse($("data").textContent);
const plot = new MapPlot($("plot"), data);
const state = { view: data.view, colour: data.colour, tool: "pan", hiddenKinds: new Set(), chosen: null, lit: null };
const MOST_LISTED = 200;
let listing = { heading: "", songs: [], playlist: [] };
let searchable = null;
let hovered;

const fold = (text) => text.normalize("NFKD").replace(/[\p{M}'’]/gu, "").toLowerCase();
const byline = (song) => [data.artists[song], data.genres[song]].filter(Boolean).join(" · ");

function dot(kind) {
  const node = element("span", "dot");
  node.style.background = data.colourings[state.colour].colours[kind];
  return node;
}

function update(changes = {}) {
  Object.assign(state, changes);
  const [panel] = data.views[state.view];
  $("about").textContent = some(panel.songs.length, "song") + (panel.name ? "" : ` · stress ${panel.stress.toFixed(2)}`);
  for (const [id, value] of [["views", state.view], ["colours", state.colour], ["tools", state.tool]]) {
    for (const button of $(id).children) button.setAttribute("aria-pressed", button.value === value);
  }
  for (const button of $("tools").children) button.disabled = state.view === "3d";
  showLegend(panel);
  showListing();
  return plot.draw(state);
}

function showLegend(panel) {
  const { names, kinds } = data.colourings[state.colour];
  const counts = names.map(() => 0);
  for (const song of panel.songs) counts[kinds[song]]++;
  const items = names.flatMap((name, kind) => {
    if (!counts[kind]) return [];
    const button = element("button", "line", dot(kind), element("bdi", "", name), element("span", "faint", counts[kind].toLocaleString("en")));
    button.setAttribute("aria-pressed", !state.hiddenKinds.has(kind));
    return listItem(button, () => {
      if (!state.hiddenKinds.delete(kind)) state.hiddenKinds.add(kind);
      update();
    });
  });
  $("legend").replaceChildren(...items);
}

function showListing() {
  const { heading, songs, playlist } = listing;
  $("listing").hidden = !heading;
  $("hint").hidden = Boolean(heading);
  $("save").hidden = !playlist.length;
  $("heading").textContent = heading;
  const items = songs.slice(0, MOST_LISTED).map((song) => {
    const button = songButton(data.titles[song], data.artists[song]);
    button.prepend(dot(data.colourings[state.colour].kinds[song]));
    return listItem(button, () => choose(song));
  });
  $("songs").replaceChildren(...items);
  $("more").textContent = songs.length > MOST_LISTED ? `and ${(songs.length - MOST_LISTED).toLocaleString("en")} more` : "";
}

// A lassoed list stays while its songs are tried, so that it can still be saved.
async function choose(song) {
  $("chosen").hidden = false;
  $("silent").hidden = true;
  $("title").textContent = data.titles[song];
  $("artist").textContent = byline(song);
  $("audio").src = `${data.root}${data.sources[song]}#t=${data.starts[song]}`;
  $("audio").play().catch(() => {}); // the error event tells of a file that cannot be played
  const songs = data.neighbours[song];
  const stays = listing.lassoed && state.lit.has(song);
  if (!stays) listing = { heading: "Sounds like", songs, playlist: [song, ...songs] };
  await update({ chosen: song, lit: stays ? state.lit : null });
  if (state.view === "2d") plot.reveal(song);
}

function search() {
  const words = fold($("search").value).split(/\s+/).filter(Boolean);
  searchable ??= data.titles.map((title, song) => fold(`${title} ${byline(song)}`));
  const songs = words.length ? [...searchable.keys()].filter((song) => words.every((word) => searchable[song].includes(word))) : [];
  listing = { heading: words.length ? `${some(songs.length, "song")} found` : "", songs, playlist: songs };
  update({ lit: words.length ? new Set(songs) : null });
}

// The playlist goes once round the region, so that each song is close to the one before.
function lasso(points) {
  const middle = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  const [x, y] = [middle("x"), middle("y")];
  const angle = (point) => Math.atan2(point.y - y, point.x - x);
  const songs = points.sort((a, b) => angle(a) - angle(b)).map((point) => point.customdata);
  listing = { heading: `${some(songs.length, "song")} lassoed`, songs, playlist: songs, lassoed: true };
  setTimeout(() => update({ lit: new Set(songs) })); // once Plotly has finished with the drag
}

function savePlaylist() {
  const text = data.playlistHeading + listing.playlist.map((song) => data.playlistEntries[song]).join("");
  const file = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))], { type: "audio/x-mpegurl" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "Segue map.m3u8" }).click();
}

function clear() {
  $("search").value = "";
  $("search").blur();
  $("audio").pause();
  $("chosen").hidden = true;
  listing = { heading: "", songs: [], playlist: [] };
  update({ chosen: null, lit: null });
}

function hover(song) {
  hovered = song;
  $("tip").hidden = song === undefined;
  if (song === undefined) return;
  $("tip").replaceChildren(element("div", "line", data.titles[song]), element("div", "line faint", byline(song)));
}

function listen() {
  $("plot").on("plotly_hover", (event) => hover(event.points[0]?.customdata));
  $("plot").on("plotly_unhover", () => hover());
  $("plot").on("plotly_selected", (event) => event?.lassoPoints && lasso(event.points.filter((point) => point.customdata !== undefined)));
  $("plot").on("plotly_click", (event) => state.view !== "3d" && choose(event.points[0].customdata));
}

// In three dimensions Plotly reports clicks for as long as the button is down, even while the map is being turned.
$("plot").addEventListener("pointerdown", (down) => {
  const release = (up) => {
    const moved = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY);
    if (moved < 4 && hovered !== undefined) choose(hovered);
  };
  if (state.view === "3d") addEventListener("pointerup", release, { once: true });
});
$("plot").addEventListener("pointermove", (event) => {
  Object.assign($("tip").style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 14}px` });
});
$("plot").addEventListener("pointerleave", () => hover());
$("views").onclick = ({ target }) => target.value && update({ view: target.value });
$("colours").onclick = ({ target }) => target.value && update({ colour: target.value, hiddenKinds: new Set() });
$("tools").onclick = ({ target }) => target.value && update({ tool: target.value });
$("home").onclick = () => {
  plot.showAll();
  update({ hiddenKinds: new Set() });
};
$("save").onclick = savePlaylist;
$("audio").onerror = () => ($("silent").hidden = false);
$("search").oninput = search;
$("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && listing.songs.length) choose(listing.songs[0]);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") clear();
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
    $("search").select();
  }
});

if (!HAS_WEBGL) {
  Object.assign($("views").children[1], { disabled: true, title: "Three dimensions need WebGL" });
  if (state.view === "3d") state.view = "2d";
}
update().then(() => {
  listen();
  document.body.dataset.ready = "";
});
