// Watches Tab go round a page. It runs before the page's own scripts, so as to see their listeners.
(() => {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [contenteditable], [tabindex]:not([tabindex^='-'])";
  const clickable = new Set();
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (kind, ...rest) {
    if (/^(dbl)?click$|^(mouse|pointer)(down|up)$/.test(kind)) clickable.add(this);
    return listen.call(this ?? window, kind, ...rest);
  };

  const shown = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility({ visibilityProperty: true }));
  // Arrows move within a group of radio buttons, and one link to an address is enough.
  const stopOf = (one) => (one.type === "radio" ? `radio ${one.name}` : one);
  const hasTwin = (link, others) => link.href && others.some((other) => other.href === link.href);
  const hasHand = (one) => getComputedStyle(one).cursor === "pointer";

  function isRinged(one) {
    const style = getComputedStyle(one);
    const isOutlined = style.outlineStyle !== "none" && parseFloat(style.outlineWidth) > 0;
    return one.getBoundingClientRect().width > 2 && (isOutlined || style.boxShadow !== "none");
  }

  function isClickOnly(one) {
    const takesClicks = clickable.has(one) || one.onclick || (hasHand(one) && !hasHand(one.parentElement));
    const hasKeys = one.closest(CONTROLS) || one.querySelector(CONTROLS) || one.control;
    return takesClicks && !hasKeys && one.getBoundingClientRect().height > 0;
  }

  window.watchTabbing = () => {
    for (const folded of document.querySelectorAll("details")) folded.open = true;
    const controls = shown(`:is(${CONTROLS}):not(:disabled)`);
    const [reached, unringed] = [new Set(), new Set()];
    let hasComeRound = controls.length === 0;
    document.addEventListener("focusin", ({ target }) => {
      hasComeRound ||= reached.size >= Math.min(2, controls.length) && stopOf(target) === [...reached][0];
      reached.add(stopOf(target));
      if (![target, ...(target.labels ?? [])].some(isRinged)) unringed.add(target);
    });
    const told = (fault, elements) => [...elements].map((one) => `${fault}: ${one.outerHTML.slice(0, 140)}`);
    const missed = () => controls.filter((one) => one.isConnected && !reached.has(stopOf(one)));
    const outOfReach = () => missed().filter((one) => !hasTwin(one, [...reached]));
    return {
      stops: () => controls.length,
      tabsLeft: () => (hasComeRound ? 0 : missed().length + 2),
      faults: () => [
        ...told("traps the focus", hasComeRound ? [] : [document.activeElement]),
        ...told("is not reached by Tab", outOfReach()),
        ...told("does not show its focus", unringed),
        ...told("takes only clicks", shown("body *").filter(isClickOnly)),
      ],
    };
  };
})();
