import { endedScenes } from "./ended.js";
import { liveScenes } from "./live.js";
import type { Scene } from "./scene.js";
import { waitingScenes } from "./waiting.js";

/** In the order of their launch. */
export const scenes: Scene[] = [...endedScenes, ...waitingScenes, ...liveScenes];

/** The variable that tells the demo agent its scene. */
export const sceneVariable = "JAAH_DEMO_SCENE";
