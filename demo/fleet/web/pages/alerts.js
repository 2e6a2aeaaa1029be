import { all, one, path, submit } from "../api.js";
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
  const form = acknowledgementForm(alert, session, (changed) => {
    status.replaceWith(state(changed));
    form.remove();
    outcome.textContent = told(changed.acknowledgement);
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

function acknowledgementForm(alert, session, onAccepted) {
  const refusal = h("p", { class: "notice bad", role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    refusal.textContent = "";
    await submit(event.target).then(onAccepted, (error) => { refusal.textContent = error.message; });
  }

  const action = path("api", "alerts", alert.key, "acknowledgement");
  return h("form", { "aria-label": "Acknowledge alert", method: "post", action, onsubmit },
    h("input", { type: "hidden", name: "csrf_token", value: session.csrf_token }),
    field("Your name",
      h("input", { id: "by", name: "by", required: "", maxlength: 80, autocomplete: "name" })),
    field("Reason", h("select", { id: "reason", name: "reason", required: "" },
      h("option", { value: "", disabled: "", selected: "" }, "Choose a reason"),
      REASONS.map((reason) => h("option", {}, reason)))),
    field("Note", h("textarea", { id: "note", name: "note", rows: 3, maxlength: 500 }),
      "Critical alerts need one."),
    refusal,
    h("button", { type: "submit" }, "Acknowledge"));
}
