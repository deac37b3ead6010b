import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const asText = "Names and messages come from users, so they are shown as text.";

export default typescript.config(
  {ignores: ["dist", "test-results"]},
  js.configs.recommended,
  typescript.configs.strict,
  hooks.configs["recommended-latest"],
  {
    rules: {
      eqeqeq: "error",
      "no-restricted-syntax": [
        "error",
        {selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: asText},
        {selector: "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]", message: asText},
      ],
    },
  },
);
