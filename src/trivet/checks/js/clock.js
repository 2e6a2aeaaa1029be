// Shifts the date and time by a fixed amount, and leaves timers and `performance` as they are.
// Playwright's own clock replaces those too, and empties `performance.getEntries()`.

function main(shift) {
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => realNow() + shift;
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, parts, kind) => Reflect.construct(target, parts.length ? parts : [now()], kind),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const formatOf = Object.getOwnPropertyDescriptor(formats, "format").get;
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
  Object.defineProperty(formats, "format", {
    get() {
      const format = formatOf.call(this);
      return (date = now()) => format(date);
    },
  });

  if (globalThis.Temporal) {
    const { Now, Instant } = Temporal;
    Now.instant = () => Instant.fromEpochMilliseconds(now());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    for (const kind of ["DateTime", "Date", "Time"]) {
      Now[`plain${kind}ISO`] = (zone) => Now.zonedDateTimeISO(zone)[`toPlain${kind}`]();
    }
  }

  // Cookies expire by the real clock, on which the page's "a week from now" may have passed.
  const setCookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie").set;
  Object.defineProperty(Document.prototype, "cookie", {
    set(cookie) {
      setCookie.call(this, String(cookie).replace(/(;\s*expires=)([^;]+)/i, (whole, key, date) => {
        const expiry = RealDate.parse(date);
        return expiry > 0 ? key + new RealDate(expiry - shift).toUTCString() : whole;
      }));
    },
  });
}
