// CommonJS, because only require() finds the packages in build-node, through NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

module.exports = [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["tools/serve/console/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Users' text must stay text." })),
      ],
    },
  },
  // The tests run in Node.js, and hand some of their functions to the browser.
  {
    files: ["tests/**/*.js"],
    languageOptions: { globals: { ...globals.nodeBuiltin, ...globals.browser } },
  },
];
