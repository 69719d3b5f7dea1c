const LEAST_HEARD_MS = 500; // a song must sound this long before it is answered, which outlasts a double click
const FOLLOW_MS = 1000; // how often the page looks for answers given on another page

const clips = new Clips();
const troubles = new Map(); // by song id: why its clip did not play
let stored = null; // the test as the server last gave it: { number, canUndo, target, songs }
let test = null; // the same, with the answers that are still on their way. A song is { id, title, artist, answer }
let place = -1; // of the song in question; -1 when all are sorted
let card = "target"; // the card that sounds, or did last: "target" or "current"
let sound = "silent"; // or "loading", or "playing"
let heard = { target: false, current: false };
let hearing; // the timer that ends in `heard.current`
let hideNames = false;
let requests = Promise.resolve();
let pending = 0; // requests not yet answered
let unsaved = 0; // answers among them
let stopped = false; // the server does not answer, and the page has said so
let offered = null; // what the notice's "Try again" does

const songOn = (which) => (which === "target" ? test.target : test.songs[place]);
const isOpen = () => !$("test").classList.contains("idle");

// ---- The server ----

// Sends a request after all earlier ones, so that an undo cannot overtake its answer.
function ask(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const send = async () => (await fetchFrom("segue teach", path, options)).json();
  pending++;
  const reply = requests.then(send).finally(() => pending--);
  requests = reply.catch(() => {});
  return reply;
}

// Shows the test as the server has it.
function adopt(reply) {
  const isAnother = reply.target.id !== test?.target.id;
  const sortedElsewhere = !isAnother && !test.songs[place]?.answer && reply.songs[place]?.answer;
  [stored, test] = [reply, structuredClone(reply)];
  if (isAnother) {
    silence();
    troubles.clear();
    [card, heard.target] = ["target", false];
    const unsortedFirst = [...test.songs].sort((a, b) => Boolean(a.answer) - Boolean(b.answer));
    clips.prepare([test.target, ...unsortedFirst].map((song) => song.id));
  }
  if (isAnother || sortedElsewhere || place < 0) moveTo(unsortedFrom(0));
  show();
}

// Takes over what another page has changed, and notices when the server stops or answers again.
async function follow() {
  try {
    const reply = await ask("test");
    if (offered === follow) notify("");
    stopped = false;
    if (!test) $("test").classList.remove("idle");
    if (!pending && JSON.stringify(reply) !== JSON.stringify(test)) adopt(reply);
  } catch (error) {
    if (!stopped) complain(error, follow);
    stopped = true;
  }
}

// ---- Notices ----

function notify(text, mood = "", retry = null) {
  $("message").textContent = text;
  Object.assign($("notice"), { className: mood, hidden: !text });
  $("retry").hidden = !retry;
  offered = retry;
}

function tryAgain() {
  const action = offered;
  notify("");
  stopped = false;
  attempt(action);
}

function complain(error, retry) {
  stopped ||= error instanceof StoppedError;
  notify(error.message, "bad", retry);
}

async function attempt(action) {
  try {
    await action();
  } catch (error) {
    complain(error, action);
  }
}

// ---- Sound ----

async function play(which) {
  const song = songOn(which);
  silence();
  if (song) [card, sound] = [which, "loading"];
  show();
  if (!song) return;
  try {
    const seconds = await clips.play(song.id);
    if (!seconds) return;
    sound = "playing";
    if (troubles.delete(song.id)) notify("");
    if (which === "target") heard.target = true;
    else hearing = setTimeout(() => ((heard.current = true), show()), LEAST_HEARD_MS);
    const sweep = { duration: 1000 * seconds, iterations: Infinity };
    $(which).querySelector(".meter").animate({ transform: ["scaleX(0)", "scaleX(1)"] }, sweep);
  } catch (error) {
    sound = "silent";
    troubles.set(song.id, error);
    complain(error, () => play(which));
  }
  show();
}

function silence() {
  clips.stop();
  clearTimeout(hearing);
  sound = "silent";
  for (const meter of document.querySelectorAll(".meter")) meter.getAnimations()[0]?.cancel();
}

function playOrPause(which) {
  if (sound === "silent" || card !== which) return play(songOn(which) ? which : "target");
  silence();
  show();
}

// ---- Sorting ----

function unsortedFrom(start) {
  const places = test.songs.map((_, step) => (start + step) % test.songs.length);
  return places.find((each) => !test.songs[each].answer) ?? -1;
}

function moveTo(next) {
  if (card === "current") silence();
  [place, heard.current] = [next, false];
}

function goTo(next) {
  moveTo(next);
  return play("current");
}

// When all are sorted, the song before is the last, and the song after is the first.
const step = (by) => goTo(((place < 0 && by < 0 ? 0 : place) + by + test.songs.length) % test.songs.length);

// Near and far count only once both songs have been heard. A song that cannot be played can be left out.
function canAnswer(given) {
  const song = songOn("current");
  return Boolean(song) && ((heard.target && heard.current) || (given === "out" && troubles.has(song.id)));
}

// Sorts the song in question. If it is too early for that, plays what has not been heard.
function answer(given) {
  if (canAnswer(given)) return record(test.target.id, songOn("current").id, given);
  const unheard = heard.target ? "current" : "target";
  if (place >= 0 && (card !== unheard || sound === "silent")) return play(unheard);
}

// Goes on to the next song at once, and comes back if the answer could not be saved.
async function record(target, song, given) {
  const at = test.songs.findIndex((each) => each.id === song);
  if (target !== test.target.id) return;
  test.songs[at].answer = given;
  test.canUndo = true;
  notify("");
  goTo(unsortedFrom(at));
  unsaved++;
  $("saved").textContent = "Saving…";
  try {
    stored = await ask("answer", { target, song, answer: given });
    if (unsaved === 1) $("saved").textContent = "Saved";
  } catch (error) {
    test = structuredClone(stored);
    moveTo(at);
    $("saved").textContent = "Not saved";
    complain(error, () => record(target, song, given));
    show();
  } finally {
    unsaved--;
  }
}

// Takes back the last answer. In a test with none, goes back to the test before.
async function undo() {
  if (!test.canUndo) return;
  moveTo(place); // no answer counts meanwhile
  const { undone, ...reply } = await ask("undo");
  notify("");
  adopt(reply);
  if (undone) goTo(test.songs.findIndex((song) => song.id === undone));
}

async function nextTest() {
  const unsorted = test.songs.filter((song) => !song.answer).length;
  const wasBegun = unsorted < test.songs.length;
  moveTo(place); // no answer counts meanwhile
  adopt(await ask("test", { after: test.target.id }));
  notify(unsorted && wasBegun ? `You left ${some(unsorted, "song")} unsorted. Undo goes back to that test.` : "");
  play("target");
}

async function learn(path = "learn") {
  notify("Learning…");
  const { message, mood } = await ask(path);
  notify(message, mood);
}

async function finish() {
  const close = (closed) => {
    $("test").classList.toggle("idle", closed);
    $("learn").hidden = $("finish").hidden = $("dismiss").hidden = closed;
  };
  silence();
  show();
  close(true);
  await learn("finish").catch((error) => {
    close(false);
    throw error;
  });
  $("count").textContent = "Finished. You can close this page.";
}

// ---- Drawing ----

function prompt() {
  const song = songOn("current");
  if (sound === "loading") return "Loading…";
  const trouble = troubles.get(test.target.id) ?? troubles.get(song?.id);
  if (trouble instanceof StoppedError) return "Nothing can be played until Segue answers.";
  if (troubles.has(test.target.id)) return "The target did not play. Try it again, or take the next test.";
  if (trouble) return "This song did not play. Try it again, or leave it out.";
  if (!song) {
    const both = ["near", "far"].every((side) => test.songs.some((each) => each.answer === side));
    return both
      ? "All sorted. Take the next test, or finish."
      : "A test teaches only with both near and far songs. Choose one to move it, or take the next test.";
  }
  if (!heard.target) return "Play the target first.";
  if (!heard.current && (card === "target" || sound === "silent")) return "Get it in your ear, then play the song.";
  return "Is this song near the target, or far from it?";
}

function showCard(which, role, [title, artist]) {
  const state = card === which && sound !== "silent" ? sound : "";
  $(which).className = `card ${state}`;
  $(which).querySelector(".role").textContent = state ? `${role} · ${state}` : role;
  $(which).querySelector(".title").textContent = title;
  $(which).querySelector(".artist").textContent = artist;
}

function show() {
  const song = songOn("current");
  const names = (each, standIn) => (hideNames ? [standIn, ""] : [each.title, each.artist]);
  showCard("target", "Target", names(test.target, "The target"));
  if (song) showCard("current", `Song ${place + 1} of ${test.songs.length}`, names(song, `Song ${place + 1}`));
  else showCard("current", "", ["All sorted", ""]);
  $("current").disabled = !song;
  $("count").textContent = `Test ${test.number}`;
  $("prompt").textContent = prompt();
  $("steps").replaceChildren(...test.songs.map((each) => element("li", `${each.answer} ${each === song ? "here" : ""}`)));
  for (const side of ["near", "out", "far"]) {
    const pile = test.songs.flatMap((each, at) => (each.answer === side ? [[at, ...names(each, `Song ${at + 1}`), each === song]] : []));
    showPile($(`${side}-songs`), pile);
    $(side).setAttribute("aria-disabled", !canAnswer(side));
  }
  $("undo").disabled = !test.canUndo;
  $("next").classList.toggle("due", !song);
  $("pause").firstChild.textContent = sound === "silent" ? "Play" : "Pause";
  $("names").firstChild.textContent = hideNames ? "Show names" : "Hide names";
}

// A pile is built again only when it changes, since a button that is replaced under a finger loses the tap.
function showPile(list, pile) {
  if (list.dataset.shown === JSON.stringify(pile)) return;
  list.dataset.shown = JSON.stringify(pile);
  list.replaceChildren(...pile.map(([at, ...looks]) => listItem(songButton(...looks), () => goTo(at))));
}

// ---- Buttons and keys ----

// By the id of the button: what it does, and its keys by their position on a US keyboard.
const ACTIONS = {
  near: [() => answer("near"), "ArrowLeft", "KeyF"],
  far: [() => answer("far"), "ArrowRight", "KeyJ"],
  out: [() => answer("out"), "ArrowDown", "KeyX"],
  swap: [() => play(heard.target && card === "target" && place >= 0 ? "current" : "target"), "Space"],
  target: [() => playOrPause("target"), "ArrowUp", "KeyT"],
  current: [() => playOrPause("current")],
  pause: [() => playOrPause(card), "KeyP"],
  undo: [undo, "KeyZ", "Backspace"],
  back: [() => step(-1), "Comma"],
  forward: [() => step(1), "Period"],
  names: [() => ((hideNames = !hideNames), show()), "KeyH"],
  next: [nextTest, "KeyN"],
  learn: [learn, "KeyL"],
  finish: [finish, "KeyQ"],
  dismiss: [() => notify(""), "Escape"],
};
const ONCE_IN_A_DOUBLE_CLICK = ["near", "far", "out", "target", "current", "next", "learn"];

const act = (id) => isOpen() && attempt(ACTIONS[id][0]);
const actionAt = (code) => Object.keys(ACTIONS).find((id) => ACTIONS[id].includes(code));

// A key means what its position does. Where that is nothing, it means what its letter does.
function actionOf({ code, key, ctrlKey, metaKey, altKey }) {
  const byLetter = actionAt(`Key${key.toUpperCase()}`) ?? actionAt(key);
  if (altKey) return undefined;
  if (ctrlKey || metaKey) return (byLetter ?? actionAt(code)) === "undo" ? "undo" : undefined;
  if (key === "Enter") return place < 0 ? "next" : "swap";
  return actionAt(code) ?? byLetter;
}

for (const id in ACTIONS) $(id).onclick = ({ detail }) => (detail < 2 || !ONCE_IN_A_DOUBLE_CLICK.includes(id)) && act(id);
$("retry").onclick = tryAgain;

// A clicked button takes no focus, so Space and Enter keep their meaning. One reached by Tab keeps its own.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.target.matches("button") && (event.key === " " || event.key === "Enter")) return;
  const id = actionOf(event);
  if (!id) return;
  event.preventDefault();
  if (!event.repeat) act(id);
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// Where the browser tells the keyboard's layout, the hints show what is printed on the keys.
navigator.keyboard?.getLayoutMap().then((layout) => {
  for (const hint of document.querySelectorAll("[data-code]")) {
    hint.textContent = layout.get(hint.dataset.code)?.toUpperCase() ?? hint.textContent;
  }
}, () => {});

setInterval(() => isOpen() && !pending && !document.hidden && follow(), FOLLOW_MS);
follow();
