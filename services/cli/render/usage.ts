export { estimateOf, gapsInTotal, totalTokens, usageLine } from "../../shared/wording/usage.js";
