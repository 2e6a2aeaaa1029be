// Reads the controls of the forms in a page, or within one element.

const TYPED = /^(text|search|url|tel|email|password|textarea)$/;

function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  if (node.matches("select, textarea, script, style, [aria-hidden=true]")) return "";
  const children = node.assignedNodes?.({ flatten: true }) ?? (node.shadowRoot ?? node).childNodes;
  const text = node.getAttribute("alt") ?? [...children].map(textOf).join("");
  return /^(inline|contents)/.test(styleOf(node).display) ? text : ` ${text} `;
}

function ariaLabels(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const parts = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  return [parts.map(textOf).join(" "), element.getAttribute("aria-label")];
}

function labelsOf(control) {
  const isButton = /^(submit|image|button|reset)$/.test(control.type);
  const own = !isButton ? [] : [textOf(control), control.localName === "input" && control.value];
  const labels = [...[...control.labels ?? []].map(textOf), ...ariaLabels(control), ...own];
  const fallbacks = [control.title, control.placeholder, control.type === "submit" && "Submit"];
  const tidy = (texts) => texts.map((text) => collapseSpaces(text || "")).filter(Boolean);
  return tidy(labels).length ? tidy(labels) : tidy(fallbacks);
}

function groupOf(control) {
  const group = /^(radio|checkbox)$/.test(control.type) && nearest(control, "fieldset, [role=radiogroup], [role=group]");
  const legend = group && group.querySelector(":scope > legend");
  return group ? [...ariaLabels(group), legend && textOf(legend)].map(collapseSpaces).find(Boolean) ?? "" : "";
}

function main(root) {
  const [known, forms] = [new Map(), new Map()];
  const numberIn = (map, key) => map.get(key) ?? map.set(key, map.size).get(key);
  const element = (number) => [...known.keys()][number];
  const formOf = (control) => control.form ?? nearest(control, "form");

  function isVisible(one, modal) {
    const box = one.getBoundingClientRect();
    return isRendered(one) && !isInert(one) && (!modal || contains(modal, one)) && hasArea(box)
      && box.right + scrollX > 0 && !lineage(one).some(isClippedAway);
  }

  // A styled checkbox or file field is operated through its label.
  function clickTargetOf(control, modal) {
    const labels = /^(checkbox|radio|file)$/.test(control.type) ? [...control.labels] : [];
    const box = control.getBoundingClientRect();
    const [top] = labels.length ? stackAt(control, box.left + box.width / 2, box.top + box.height / 2) : [];
    return (top === control ? [control, ...labels] : [...labels, control]).find((one) => isVisible(one, modal));
  }

  function controls() {
    const modal = openModal();
    return allElements()
      .filter((one) => one.matches("input, select, textarea, button") && (!root || contains(root, one) || one.form === root))
      .map((control) => ({
        number: numberIn(known, control),
        form: formOf(control) ? numberIn(forms, formOf(control)) : -1,
        type: control.localName === "select" ? "select" : control.type,
        name: control.name,
        labels: labelsOf(control),
        group: groupOf(control),
        value: control.type === "hidden" ? control.value : "",
        shown: Boolean(clickTargetOf(control, modal)),
        disabled: isDisabled(control),
        readonly: control.matches("[aria-readonly=true], [readonly]:not(select, [type=checkbox], [type=radio])"),
        multiple: Boolean(control.multiple),
        checked: Boolean(control.checked),
        maxlength: TYPED.test(control.type) ? control.maxLength : -1,
        options: [...control.options ?? []].map((option) => ({
          label: collapseSpaces(option.label),
          disabled: option.matches(":disabled") || [option, option.parentElement].some((one) => one !== control && styleOf(one).display === "none"),
        })),
        validation_message: control.validationMessage,
        novalidate: Boolean(control.formNoValidate || formOf(control)?.noValidate),
      }));
  }

  return {
    controls,
    element,

    clickTarget(number) {
      element(number).scrollIntoView({ block: "center", behavior: "instant" });
      return clickTargetOf(element(number), openModal());
    },

    // A button that is outside every form does not count, unless the test named it.
    isShown: (button) => document.readyState !== "loading" && controls().some((control) => control.shown
      && (control.form >= 0 || !/^(submit|button)$/.test(control.type) || control.labels.includes(button))),

    // The value that the field would have for this text, or null if a visitor could not enter it.
    acceptedValue([number, text]) {
      const field = element(number);
      if (TYPED.test(field.type)) return text;
      const copy = document.createElement("input");
      for (const name of ["type", "min", "max", "step"]) {
        if (field.hasAttribute(name)) copy.setAttribute(name, field.getAttribute(name));
      }
      copy.value = text;
      const isKept = { range: Number(copy.value) === Number(text), color: copy.value === text.toLowerCase() };
      return isKept[field.type] ?? (copy.value || !text) ? copy.value : null;
    },
  };
}
