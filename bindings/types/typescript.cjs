// Prints the TypeScript types for schema.json. The arguments are the type for bytes, and the comment to put first.

const { compile } = require("json-schema-to-typescript");
const schema = require("./schema.json");

/** @typedef {{ oneOf?: { $ref?: string }[], required?: string[], properties: Record<string, unknown> }} Definition */

/**
 * Says that each variant lacks the keys of the others, so that `part.body.text` may be read without a check first.
 * @param {Record<string, Definition>} definitions
 */
function excludeOtherVariants(definitions) {
  for (const { oneOf = [] } of Object.values(definitions)) {
    const variants = oneOf.flatMap(({ $ref }) => ($ref ? [definitions[$ref.replace("#/definitions/", "")]] : []));
    const tags = variants.flatMap(({ required = [] }) => required.slice(0, 1));
    for (const { properties } of variants) {
      for (const tag of tags) properties[tag] ??= false;
    }
  }
}

const [bytesType, banner] = process.argv.slice(2);
schema.definitions.Bytes.tsType = bytesType;
excludeOtherVariants(schema.definitions);
const options = {
  additionalProperties: false,
  bannerComment: `// ${banner}`,
  unreachableDefinitions: true,
};
compile({ ...schema, not: {} }, "Root", options).then((types) => {
  process.stdout.write(types.replace(/^export type Root = never;\n/m, ""));
});
