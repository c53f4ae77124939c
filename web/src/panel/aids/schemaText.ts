/** An Avro record schema with a line for each field. It takes the name that is given, if Avro allows that one. */
export function schemaText(avro: string, name: string): string {
  const { fields, namespace: _, ...record } = JSON.parse(avro) as { fields: unknown[]; namespace?: string };
  const head = JSON.stringify({ ...record, name: /^[A-Za-z_]\w*$/.test(name) ? name : "record" }).slice(0, -1);
  return `${head},"fields":[\n${fields.map((field) => `  ${JSON.stringify(field)}`).join(",\n")}\n]}`;
}
