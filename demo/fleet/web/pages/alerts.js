import { all, one, submit } from "../api.js";
import { h } from "../dom.js";
import { badge, card, details, field, heading, link, rows, up } from "../parts.js";

const REASONS = ["Investigating", "Known issue", "False alarm"];

const state = (alert) => badge(alert.acknowledgement ? "acknowledged" : alert.severity);

export const alertRows = (alerts, whenEmpty) => rows(alerts, whenEmpty,
  (alert) => [link("alerts", alert), state(alert), `${alert.service}: ${alert.summary}`]);

export async function alerts() {
  const everything = await all("alerts");
  const open = everything.filter((alert) => !alert.acknowledgement);
  const acknowledged = everything.filter((alert) => alert.acknowledgement);
  return [
    heading("Alerts", { summary: "Acknowledge an alert to tell others that it is in hand." }),
    card("Open", alertRows(open, "No alert is open.")),
    card("Acknowledged", alertRows(acknowledged, "No alert has been acknowledged.")),
  ];
}

export async function alert(key) {
  const [alert, session] = await Promise.all([one("alerts", key), one("session")]);
  const status = state(alert);
  const outcome = h("p", { class: "notice good", role: "status", tabindex: -1 });
  const form = acknowledgementForm(alert, session, (changed, preface = "") => {
    status.replaceWith(state(changed));
    form.remove();
    outcome.textContent = preface + told(changed.acknowledgement);
    if (preface) outcome.classList.replace("good", "warn");
    outcome.focus();
  });
  if (alert.acknowledgement) outcome.textContent = told(alert.acknowledgement);
  return [
    heading(alert.name, { trail: up("Alerts", "alerts"), status, summary: alert.summary }),
    card("Details", details({ Service: alert.service, Severity: alert.severity })),
    card("Acknowledgement", outcome, !alert.acknowledgement && form),
  ];
}

const told = ({ by, reason, note }) => `Acknowledged by ${by}: ${reason}. ${note}`.trim();

function acknowledgementForm(alert, session, onAcknowledged) {
  const refusal = h("p", { class: "notice bad", role: "alert" });
  const button = h("button", { type: "submit" }, "Acknowledge");

  async function save(form) {
    if (session.read_only) throw new Error("This demo is read-only, so nothing was saved.");
    try {
      onAcknowledged(await submit(form, "alerts", alert.key, "acknowledgement"));
    } catch (error) {
      if (error.status === 404) throw new Error("This alert has been removed.");
      if (error.status !== 409) throw error;
      const preface = "Someone else was first, so yours was not saved. ";
      onAcknowledged(await one("alerts", alert.key), preface);
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled) return;
    // Not `disabled`, which would take the focus away.
    Object.assign(button, { ariaDisabled: "true", textContent: "Saving…" });
    refusal.textContent = "";
    await save(event.target).catch((error) => { refusal.textContent = error.message; });
    Object.assign(button, { ariaDisabled: null, textContent: "Acknowledge" });
  }

  return h("form", { "aria-label": "Acknowledge alert", onsubmit },
    h("input", { type: "hidden", name: "csrf_token", value: session.csrf_token }),
    field("Your name",
      h("input", { id: "by", name: "by", required: "", maxlength: 80, autocomplete: "name" })),
    field("Reason", h("select", { id: "reason", name: "reason", required: "" },
      h("option", { value: "", disabled: "", selected: "" }, "Choose a reason"),
      REASONS.map((reason) => h("option", {}, reason)))),
    field("Note", h("textarea", { id: "note", name: "note", rows: 3, maxlength: 500 }),
      "Critical alerts need one."),
    refusal,
    button);
}
