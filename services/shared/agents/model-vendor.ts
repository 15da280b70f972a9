const vendors: [RegExp, string][] = [
  [/\b(claude|opus|sonnet|haiku)\b/, "anthropic"],
  [/\b(gpt|o\d|codex)\b/, "openai"],
  [/\bgemini\b/, "gcp.gemini"],
  [/\bdeepseek\b/, "deepseek"],
  [/\bgrok\b/, "x_ai"],
  [/\b(mistral|codestral|devstral)\b/, "mistral_ai"],
];

/** Who makes a model, by its name, as OpenTelemetry's `gen_ai.provider.name` spells it. */
export function vendorOf(model: string): string | undefined {
  return vendors.find(([names]) => names.test(model.toLowerCase()))?.[1];
}
