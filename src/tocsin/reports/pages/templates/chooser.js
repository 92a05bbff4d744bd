for (const chooser of document.querySelectorAll(".chooser")) {
  const points = JSON.parse(chooser.dataset.points);
  const [slider, beds] = chooser.querySelectorAll("input");
  const number = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

  const show = (figure, scale, digits, unit = "") => {
    const [value, low, high] = ["", "_low", "_high"].map((end) => points[slider.value][figure + end]);
    const write = (each) => number(each * scale, digits) + unit;
    const isKnown = value !== null && scale > 0;
    chooser.querySelector(`[data-figure=${figure}]`).textContent = isKnown ? write(value) : "not estimable";
    chooser.querySelector(`[data-interval=${figure}]`).textContent = isKnown && low !== null ? `${write(low)} to ${write(high)}` : "";
  };
  const update = () => {
    const threshold = String(Number(points[slider.value].threshold.toPrecision(4)));
    chooser.querySelector("[data-threshold]").textContent = threshold;
    slider.setAttribute("aria-valuetext", threshold);
    show("alerts_per_100_days", beds.value / 100, 1);
    show("caught", 100, 0, "%");
    show("alerts_per_stay_caught", 1, 0);
  };
  chooser.addEventListener("input", update);
  update();
  chooser.hidden = false;
}
