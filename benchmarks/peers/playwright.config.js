module.exports = {
  fullyParallel: true,
  reporter: "dot",
  use: {
    baseURL: process.env.SITE_ORIGIN,
    launchOptions: { executablePath: process.env.TRIVET_BROWSER || undefined },
  },
};
