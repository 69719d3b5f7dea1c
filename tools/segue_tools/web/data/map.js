const MOST_LISTED = 200;
const REACH_PIXELS = { mouse: 10, touch: 24, pen: 16 }; // how far from a dot a tap may land

const data = JSON.parse($("data").textContent);
const plot = new MapPlot($("plot"), data);
const state = {
  view: data.view,
  colour: data.colour,
  hiddenKinds: new Set(),
  lassoing: false,
  chosen: null, // the song in the player
  picked: null, // what a search or a lasso gave: { heading, songs, entered: Enter has played one of them }
  list: "picked", // which list is shown: "picked", or "alike" for the chosen song's neighbours
};
let loop = []; // the lasso's pixels, while it is drawn
let lastListed = null; // a list keeps its scroll until another takes its place

const byline = (song) => [data.artists[song], data.genres[song]].filter(Boolean).join(" · ");
const listed = () => (state.list === "picked" ? (state.picked?.songs ?? []) : data.neighbours[state.chosen]);

// ---- Drawing ----

function update(changes = {}) {
  Object.assign(state, changes);
  const [panel] = data.views[state.view];
  $("about").textContent = some(panel.songs.length, "song") + (panel.name ? "" : ` · stress ${panel.stress.toFixed(2)}`);
  for (const [id, value] of [["views", state.view], ["colours", state.colour], ["lists", state.list]]) {
    for (const button of $(id).children) button.setAttribute("aria-pressed", button.value === value);
  }
  $("lasso").setAttribute("aria-pressed", state.lassoing);
  $("map").classList.toggle("lassoing", state.lassoing);
  showLegend(panel);
  showList();
  return plot.draw({ ...state, lit: state.list === "picked" && state.picked ? new Set(state.picked.songs) : null });
}

function dot(kind) {
  const node = element("span", "dot");
  node.style.background = data.colourings[state.colour].colours[kind];
  return node;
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
  const { scrollLeft } = $("legend");
  $("legend").replaceChildren(...items);
  $("legend").scrollLeft = scrollLeft;
}

function showList() {
  const songs = listed();
  $("picked").hidden = !state.picked;
  $("picked").textContent = state.picked?.heading;
  $("chosen").hidden = $("alike").hidden = state.chosen === null;
  $("listing").hidden = $("picked").hidden && $("alike").hidden;
  $("hint").hidden = !$("listing").hidden;
  $("save").hidden = !songs.length;
  $("saved").textContent = "";
  const items = songs.slice(0, MOST_LISTED).map((song) => {
    const button = songButton(data.titles[song], data.artists[song], song === state.chosen);
    button.prepend(dot(data.colourings[state.colour].kinds[song]));
    return listItem(button, () => choose(song, state.list));
  });
  $("songs").replaceChildren(...items);
  $("more").textContent = songs.length > MOST_LISTED ? `and ${(songs.length - MOST_LISTED).toLocaleString("en")} more` : "";
  if (songs !== lastListed) $("scroller").scrollTop = 0;
  lastListed = songs;
}

function showTip(pixel) {
  const song = pixel && plot.songAt(pixel, REACH_PIXELS.mouse);
  $("tip").hidden = song === undefined;
  $("map").classList.toggle("pointing", song !== undefined);
  if (song === undefined) return;
  const { left, top } = $("map").getBoundingClientRect();
  Object.assign($("tip").style, { left: `${left + pixel[0] + 14}px`, top: `${top + pixel[1] + 14}px` });
  $("tip").replaceChildren(element("div", "", data.titles[song]), element("div", "faint", byline(song)));
}

// ---- Playing ----

// Plays a song, and shows this list beside it.
function choose(song, list) {
  $("title").textContent = data.titles[song];
  $("artist").textContent = byline(song);
  play(song);
  plot.reveal(song);
  update({ chosen: song, list });
}

function play(song) {
  $("silent").hidden = true;
  $("audio").src = data.root + data.sources[song];
  $("audio").play().catch(() => {}); // the error event tells of a file that cannot be played
}

// Says why the chosen song does not play. The server knows; of a file, the browser tells nothing.
async function explainSilence() {
  const source = $("audio").src;
  const cause = data.served
    ? await fetchFrom("segue map --serve", source).then(() => "The browser could not play the clip.", (error) => error.message)
    : "The file has moved, or the browser cannot play its format. “segue map --serve” plays every format.";
  if (source !== $("audio").src) return;
  $("cause").textContent = cause;
  $("silent").hidden = false;
}

// ---- Searches, lassos and playlists ----

function search() {
  const songs = findSongs(data, $("search").value);
  if ($("search").value.trim()) update({ picked: { heading: `${songs.length.toLocaleString("en")} found`, songs }, list: "picked" });
  else update({ picked: null, list: state.chosen === null ? "picked" : "alike" });
}

// Plays the first song found, and the next one each time after. A lone result has its neighbours shown instead.
function playFound() {
  const songs = state.picked?.songs ?? [];
  if (!songs.length) return;
  const next = state.picked.entered ? (songs.indexOf(state.chosen) + 1) % songs.length : 0;
  state.picked.entered = true;
  choose(songs[next], songs.length > 1 ? "picked" : "alike");
  $("songs").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

function drawLoop(pixels) {
  loop = pixels;
  $("loop").setAttribute("points", pixels.join(" "));
}

// Picks the songs inside the lasso. They go once round the region, so that each is close to the one before.
function closeLoop() {
  const [outline, canvas] = [new Path2D(`M${loop.join(" ")}Z`), document.createElement("canvas").getContext("2d")];
  const inside = [...plot.songsInSight(loop[0])].filter(([, pixel]) => canvas.isPointInPath(outline, ...pixel, "evenodd"));
  const [x, y] = [0, 1].map((axis) => inside.reduce((sum, [, pixel]) => sum + pixel[axis], 0) / inside.length);
  const angle = ([, pixel]) => Math.atan2(pixel[1] - y, pixel[0] - x);
  const songs = inside.sort((a, b) => angle(a) - angle(b)).map(([song]) => song);
  drawLoop([]);
  $("search").value = "";
  update({ picked: { heading: `${songs.length.toLocaleString("en")} lassoed`, songs }, list: "picked" });
}

function savePlaylist() {
  const songs = state.list === "alike" ? [state.chosen, ...listed()] : listed();
  const entries = songs.map((song) => data.playlistEntries[song]).filter(Boolean);
  const leftOut = songs.filter((song) => !data.playlistEntries[song]);
  if (entries.length) {
    const bytes = Uint8Array.from(data.playlistHeading + entries.join(""), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "audio/x-mpegurl" }));
    Object.assign(document.createElement("a"), { href, download: "Segue map.m3u8" }).click();
  }
  const warning = `Left out ${some(leftOut.length, "song")} that no playlist can hold, such as “${data.titles[leftOut[0]]}”.`;
  $("saved").textContent = `Saved ${some(entries.length, "song")} as a playlist. ${leftOut.length ? warning : ""}`;
  $("scroller").scrollTop = 0;
}

function startAfresh() {
  $("search").value = "";
  $("search").blur();
  $("audio").pause();
  update({ chosen: null, picked: null, list: "picked", hiddenKinds: new Set(), lassoing: false });
}

// ---- Buttons, keys and gestures ----

if (!HAS_WEBGL) {
  Object.assign($("views").children[1], { disabled: true, title: "Three dimensions need WebGL" });
  if (state.view === "3d") state.view = "2d";
}
update().then(() => (document.body.dataset.ready = ""));

watchGestures($("map"), {
  hover: showTip,
  tap(pixel, pointerType) {
    const song = plot.songAt(pixel, REACH_PIXELS[pointerType]);
    if (song !== undefined) choose(song, listed().includes(song) ? state.list : "alike");
  },
  drag(start, from, to, button) {
    if (button) plot.move(start, (camera) => camera.zoom(from, to, 1));
    else if (state.lassoing) drawLoop([...(loop.length ? loop : [start]), to]);
    else plot.move(start, (camera) => camera.drag(from, to));
  },
  drop: () => loop.length && closeLoop(),
  cancel: () => drawLoop([]),
  zoom: (start, ...change) => plot.move(start, (camera) => camera.zoom(...change)),
});
new ResizeObserver(() => plot.fit()).observe($("map"));
$("views").onclick = ({ target }) => target.value && update({ view: target.value });
$("colours").onclick = ({ target }) => target.value && update({ colour: target.value, hiddenKinds: new Set() });
$("lists").onclick = ({ target }) => target.value && update({ list: target.value });
$("lasso").onclick = () => update({ lassoing: !state.lassoing });
$("home").onclick = () => {
  plot.showAll();
  update({ hiddenKinds: new Set() });
};
// A pressed button takes no focus from the search, whose keyboard on a phone would close and move the button away.
document.querySelector("aside").onmousedown = (event) => {
  if (event.target.closest("button")) event.preventDefault();
};
$("save").onclick = savePlaylist;
$("retry").onclick = () => play(state.chosen);
$("audio").onerror = explainSilence;
$("search").oninput = search;
$("search").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && playFound());
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) startAfresh();
  if ((event.key === "/" || event.code === "Slash") && !event.ctrlKey && !event.metaKey && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
    $("search").select();
  }
});
