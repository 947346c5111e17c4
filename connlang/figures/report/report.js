// A figure that has shrunk to fit the window offers to show itself at its full size.
for (const figure of document.querySelectorAll("figure")) {
  const button = figure.querySelector(".enlarge"), image = figure.querySelector("img");
  const natural = parseFloat(image.style.getPropertyValue("--natural"));
  const offer = () => (button.hidden = figure.parentElement.clientWidth >= 0.85 * natural && !figure.classList.contains("enlarged"));
  button.onclick = () => {
    const isEnlarged = figure.classList.toggle("enlarged");
    button.setAttribute("aria-pressed", isEnlarged);
    button.textContent = isEnlarged ? "Scroll it sideways, or press to fit" : "Enlarge";
    offer();
  };
  addEventListener("resize", offer);
  offer();
}

// Older browsers print a closed part only if it is opened.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((each) => (each.open = true));
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
