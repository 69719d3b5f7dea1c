const clips = new Clips();
let test = null; // { number, target, songs }; a song has an id, a title, an artist and an answer
let place = -1; // of the song in question; -1 when all are sorted
let playing = null; // "target", "current" or null
let heardTarget = false;
let hideNames = false;
let undoable = []; // [place, the answer before]
let requests = Promise.resolve();
let unsaved = 0;
let changing = false; // a new test is on its way

// Requests go one at a time, so that an undo cannot overtake its answer.
function ask(path, body = {}) {
  const send = async () => {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(path, options).catch(() => {
      throw new Error("Segue has stopped. Run `segue teach` again to go on where you were.");
    });
    const reply = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(reply.error ?? response.statusText);
    return reply;
  };
  const reply = requests.then(send);
  requests = reply.catch(() => {});
  return reply;
}

function notify(text, mood = "") {
  Object.assign($("notice"), { textContent: text, className: mood, hidden: !text });
}

const complain = (error) => notify(error.message, "bad");
const unsortedFrom = (start) => {
  const places = test.songs.map((_, step) => (start + step) % test.songs.length);
  return places.find((each) => !test.songs[each].answer) ?? -1;
};

async function begin(after) {
  if (changing) return;
  changing = true;
  silence();
  try {
    test = await ask("test", { after });
  } finally {
    changing = false;
  }
  [place, heardTarget, undoable] = [unsortedFrom(0), false, []];
  const waitingFirst = [...test.songs].sort((a, b) => Boolean(a.answer) - Boolean(b.answer));
  clips.prepare([test.target, ...waitingFirst].map((song) => song.id));
  $("test").hidden = false;
  if (after) play("target");
  else show();
}

async function play(card) {
  const song = card === "target" ? test.target : test.songs[place];
  silence();
  if (song) {
    playing = card;
    heardTarget ||= card === "target";
    song.heard = true;
  }
  show();
  if (!song) return;
  try {
    const seconds = await clips.play(song.id);
    const sweep = { duration: 1000 * seconds, iterations: Infinity };
    if (seconds) $(card).querySelector(".meter").animate({ transform: ["scaleX(0)", "scaleX(1)"] }, sweep);
  } catch {
    song.broken = true;
    playing = null;
    show();
  }
}

function silence() {
  clips.stop();
  playing = null;
  for (const animation of document.getAnimations()) animation.cancel();
}

function goTo(next) {
  place = next;
  return play("current");
}

async function record(at, answer) {
  const song = test.songs[at];
  const before = song.answer;
  song.answer = answer;
  unsaved++;
  $("saved").textContent = "Saving…";
  try {
    await ask("answer", { target: test.target.id, song: song.id, answer });
    if (unsaved === 1) $("saved").textContent = "Saved";
  } catch (error) {
    song.answer = before;
    $("saved").textContent = "Not saved";
    complain(error);
    show();
  } finally {
    unsaved--;
  }
}

// An answer counts only once both songs have been heard; until then its key plays what is missing.
function answer(given) {
  const song = test.songs[place];
  if (!song) return;
  if (!heardTarget) return play("target");
  if (!song.heard) return play("current");
  if (given !== "out" && (song.broken || test.target.broken)) return;
  undoable.push([place, song.answer]);
  notify("");
  record(place, given);
  goTo(unsortedFrom(place));
}

function undo() {
  if (!undoable.length) return;
  const [at, before] = undoable.pop();
  record(at, before);
  goTo(at);
}

function pause() {
  if (!playing) return play(heardTarget ? "current" : "target");
  silence();
  show();
}

async function learn() {
  notify("Learning…");
  const { message, better } = await ask("learn");
  notify(message, better ? "good" : "");
}

async function finish() {
  silence();
  $("test").hidden = $("learn").hidden = $("finish").hidden = true;
  await learn().catch(complain);
  await ask("stop");
  $("count").textContent = "Finished. You can close this page.";
}

function prompt() {
  const song = test.songs[place];
  if (test.target.broken) return "The target cannot be played. Press N for a new test.";
  if (!song) {
    const both = ["near", "far"].every((side) => test.songs.some((each) => each.answer === side));
    return both
      ? "All sorted. Press Enter for the next test, or Q to finish."
      : "A test teaches only with both near and far songs. Click one to move it, or press Enter to go on.";
  }
  if (!heardTarget) return "Press Space to hear the target.";
  if (!song.heard) return "Get it in your ear, then press Space for the song to compare.";
  return song.broken ? "This song cannot be played. Leave it out." : "Does this song sound near the target, or far from it?";
}

function show() {
  const song = test.songs[place];
  const names = (each, stand) => (hideNames ? [stand, ""] : [each.title, each.artist]);
  const fill = (id, [title, artist]) => {
    $(id).querySelector(".title").textContent = title;
    $(id).querySelector(".artist").textContent = artist;
    $(id).classList.toggle("playing", playing === id);
  };
  fill("target", names(test.target, "The target"));
  fill("current", song ? names(song, `Song ${place + 1}`) : ["All sorted", ""]);
  $("current").querySelector(".role").textContent = song ? `Song ${place + 1} of ${test.songs.length}` : "";
  $("count").textContent = `Test ${test.number}`;
  $("prompt").textContent = prompt();
  $("steps").replaceChildren(...test.songs.map((each) => element("li", `${each.answer} ${each === song ? "here" : ""}`)));
  for (const side of ["near", "out", "far"]) {
    const items = test.songs.flatMap((each, at) => {
      if (each.answer !== side) return [];
      const button = songButton(...names(each, `Song ${at + 1}`));
      button.classList.toggle("here", each === song);
      return [listItem(button, () => goTo(at))];
    });
    $(`${side}-songs`).replaceChildren(...items);
    $(side).disabled = !song;
  }
  $("undo").disabled = !undoable.length;
  $("next").classList.toggle("due", !song);
  $("names").firstChild.textContent = hideNames ? "Show names " : "Hide names ";
}

// When all are sorted, the song before is the last, and the song after is the first.
const step = (by) => goTo(((place < 0 && by < 0 ? 0 : place) + by + test.songs.length) % test.songs.length);

// By the id of the button: what it does, and its keys.
const ACTIONS = {
  near: [() => answer("near"), "arrowleft", "f"],
  far: [() => answer("far"), "arrowright", "j"],
  out: [() => answer("out"), "arrowdown", "x"],
  swap: [() => play(heardTarget && playing !== "current" && place >= 0 ? "current" : "target"), " "],
  target: [() => play("target"), "arrowup", "t"],
  current: [() => play("current")],
  pause: [pause, "p"],
  undo: [undo, "z", "backspace"],
  back: [() => step(-1), ","],
  forward: [() => step(1), "."],
  names: [() => { hideNames = !hideNames; show(); }, "h"],
  next: [() => begin(test.target.id), "n"],
  learn: [learn, "l"],
  finish: [finish, "q"],
};

async function act(id) {
  if (changing || $("test").hidden) return;
  try {
    await ACTIONS[id][0]();
  } catch (error) {
    complain(error);
  }
}

for (const id in ACTIONS) $(id).onclick = () => act(id);

// A clicked button takes no focus, so Space and Enter keep their meaning. One reached by Tab keeps its own.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (event.target.matches("button") && (key === " " || key === "enter")) return;
  const id = key === "enter" ? (place < 0 ? "next" : "swap") : Object.keys(ACTIONS).find((id) => ACTIONS[id].includes(key));
  if (!id) return;
  event.preventDefault();
  if (!event.repeat) act(id);
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

begin().catch(complain);
