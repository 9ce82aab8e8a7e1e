// Scripted participants. They see only what is on the screen, and answer through the page.
(model) => {
  const $ = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());

  // The clock moves only while the participant thinks.
  let clock = performance.now();
  performance.now = () => clock;
  const wait = setTimeout;
  window.setTimeout = (action, ms) => wait(action, ms <= 1000 ? 0 : ms);
  const press = (key) => {
    for (const kind of ["keydown", "keyup"]) {
      document.body.dispatchEvent(new KeyboardEvent(kind, { key, bubbles: true }));
    }
  };

  const memory = new Map();
  const card = () => ({
    words: all(".card td").map((cell) => cell.textContent),
    positive: all(".card .favourable").length,
  });
  const estimates = {
    mapping({ positive }, known) {
      const alike = known.filter((each) => each.positive === positive);
      return sum(alike.map((each) => each.criterion)) / alike.length; // the median of one or two
    },
    "exemplar-simple"({ words }, known) {
      const similarity = (each) => 0.1 ** each.words.filter((word, i) => word !== words[i]).length;
      return sum(known.map((each) => similarity(each) * each.criterion)) / sum(known.map(similarity));
    },
  };

  function walk(colour) {
    const evidence = { A: 0, B: 0 };
    for (const { point, category, frequency } of model.exemplars) {
      evidence[category] += frequency * Math.exp(-model.c * distance(point, model.points[colour]));
    }
    let [position, steps] = [0, 0];
    for (; Math.abs(position) < 3; steps++) {
      position += random() < evidence.A / (evidence.A + evidence.B) ? 1 : -1;
    }
    clock += 350 + 40 * steps + 30 * normal();
    return position > 0 ? "f" : "j";
  }

  function act() {
    const colours = all("rect").map((patch) => patch.getAttribute("fill"));
    if ($("#estimate")) {
      const estimate = estimates[model.name](card(), [...memory.values()]) || 50;
      $("#estimate").value = Math.min(Math.max(Math.round(estimate + 2 * normal()), 1), 100);
      $("input[type=submit]").click();
    } else if (colours.length === 2) {
      const apart = distance(...colours.map((colour) => model.points[colour]));
      press(String(Math.min(Math.max(Math.round(10.5 - 1.8 * apart + 0.3 * normal()), 1), 9)));
    } else if (colours.length === 1) {
      if (!$(".message").textContent) press(walk(colours[0]));
    } else if ($(".keys")) {
      press(" ");
    } else if ($("h1")?.textContent !== "Thank you") {
      if ($("dd")) memory.set(card().words.join(), { ...card(), criterion: +all("dd")[1].textContent });
      $("[data-choice]")?.click();
    }
  }
  new MutationObserver(act).observe(document.body, { childList: true, subtree: true, attributes: true });
  act();
};
