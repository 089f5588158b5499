import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "*.mjs"] },
  ...typescript.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
];
