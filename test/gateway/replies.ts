// A reply of each dialect and format, in the shapes of the vendors' SDK types.

/** Text that looks like framing and counts, with escapes and characters of several bytes. */
const tricky = 'data: [DONE]\n\n"usage":{"output_tokens":9,"completion_tokens":9}}] é😀\\';

export const sse = (events, lineEnd = "\n") =>
  events
    .map((event) => {
      const name = event.type ? `event: ${event.type}${lineEnd}` : "";
      return `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}${lineEnd}${lineEnd}`;
    })
    .join("");

const model = "answering-model";
const decoy = {
  usage: { output_tokens: 7 },
  usageMetadata: { promptTokenCount: 7 },
  error: { message: "no" },
};

const messageUsage = { input_tokens: 600, cache_creation_input_tokens: 100, cache_read_input_tokens: 400 };
export const messageEvents = (text = tricky) => [
  { type: "message_start", message: { model, content: [], usage: { ...messageUsage, output_tokens: 1 } } },
  { type: "ping" },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
  {
    type: "message_delta",
    delta: { stop_reason: "end_turn" },
    usage: { input_tokens: null, output_tokens: 50 },
  },
  { type: "message_stop" },
];
const message = {
  type: "message",
  model,
  content: [{ type: "tool_use", input: decoy }],
  stop_reason: "tool_use",
  usage: { ...messageUsage, output_tokens: 50 },
};

const response = (text) => ({
  object: "response",
  model,
  error: null,
  output: [{ type: "message", content: [{ type: "output_text", text }] }],
  usage: {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 400 },
    output_tokens: 50,
    output_tokens_details: { reasoning_tokens: 20 },
    total_tokens: 1050,
  },
});
export const responseEvents = (text = tricky) => [
  { type: "response.created", response: { model, error: null, usage: null } },
  { type: "response.output_text.delta", delta: tricky },
  { type: "response.completed", response: response(text) },
];

const chatUsage = {
  prompt_tokens: 1000,
  prompt_tokens_details: { cached_tokens: 400 },
  completion_tokens: 50,
  completion_tokens_details: { reasoning_tokens: 20 },
  total_tokens: 1050,
};
export const chatEvents = () => [
  { model: "", choices: [], prompt_filter_results: [] },
  { model, choices: [{ delta: { content: tricky }, finish_reason: null }], usage: null },
  { model, choices: [{ delta: {}, finish_reason: "stop" }], usage: null },
  { model, choices: [], usage: chatUsage },
  "[DONE]",
];
const completion = {
  model,
  choices: [{ message: { content: tricky }, finish_reason: "stop" }],
  usage: chatUsage,
};

const prompt = { promptTokenCount: 1000, cachedContentTokenCount: 400 };
const contentEvents = () => [
  {
    candidates: [{ content: { parts: [{ text: tricky }] } }],
    usageMetadata: { ...prompt, candidatesTokenCount: 3 },
    modelVersion: model,
  },
  {
    candidates: [{ content: { parts: [{ functionCall: { args: decoy } }] }, finishReason: "STOP" }],
    usageMetadata: { ...prompt, candidatesTokenCount: 30, thoughtsTokenCount: 20 },
    modelVersion: model,
  },
];

export const messageTokens = { model, input: 600, cacheWrite: 100, cacheRead: 400, output: 50 };
export const tokens = { model, input: 600, cacheRead: 400, output: 50, reasoning: 20 };

/** Each is a name, the path of its call, its body and its tokens. */
export const replies = [
  ["Messages, streamed", "/messages", sse(messageEvents()), messageTokens],
  ["Messages", "/messages", JSON.stringify(message), messageTokens],
  ["Responses, streamed", "/responses", `\ufeff: comment\r\r${sse(responseEvents(), "\r")}`, tokens],
  ["Responses", "/responses", JSON.stringify(response(tricky), null, 2), tokens],
  ["chat completions, streamed", "/chat/completions", sse(chatEvents()), tokens],
  ["chat completions", "/chat/completions", `\n\n${JSON.stringify(completion)}`, tokens],
  ["Gemini, streamed", "/models/m:streamGenerateContent", sse(contentEvents(), "\r\n"), tokens],
  ["Gemini, as a list", "/models/m:streamGenerateContent", JSON.stringify(contentEvents(), null, 2), tokens],
  ["Gemini", "/models/m:generateContent", JSON.stringify(contentEvents()[1]), tokens],
];
