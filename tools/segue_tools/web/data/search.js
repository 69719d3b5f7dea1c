const BY_GENRE = 0.5; // below every closeness that the engine gives

// Finds the songs that `segue similar` would, in its order, and after them those that need their genre to match.
function findSongs({ search, titles, artists }, typed) {
  const simplified = [...typed.normalize("NFC")].map((letter) => search.letters[letter] ?? letter).join("");
  const words = simplified.normalize("NFC").split(" ").filter(Boolean);
  const text = typed.trim();
  if (!words.length) return search.order.filter((song) => text && `${artists[song]} ${titles[song]}`.includes(text));
  return search.order
    .map((song) => [song, closeness(words, ...search.words[song])])
    .filter(([, rank]) => rank)
    .sort((a, b) => b[1] - a[1])
    .map(([song]) => song);
}

// Ranks a match as the engine's `closeness` does, which a test holds it to.
function closeness(words, title, artists, everything, genres) {
  if (!words.every((word) => everything.includes(word))) {
    return words.every((word) => everything.includes(word) || genres.includes(word)) ? BY_GENRE : 0;
  }
  const names = `${title} ${artists}`.split(" ");
  if (words.every((word) => names.includes(word))) return title && title.split(" ").every((word) => words.includes(word)) ? 4 : 3;
  return words.every((word) => names.some((name) => name.startsWith(word))) ? 2 : 1;
}
