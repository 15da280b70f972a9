import { create } from "@bufbuild/protobuf";
import type { CustomProfile } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { KeyDelivery, type Provider, ProviderSchema } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { claimsOf } from "../../shared/agents/catalogue.js";
import { builtInProfiles, profileFor } from "../../shared/agents/registry.js";
import { isInstalled } from "../../shared/linux/find-program.js";

const deliveries = {
  none: KeyDelivery.NONE,
  authenticate: KeyDelivery.AUTHENTICATE,
  proxy: KeyDelivery.PROXY,
};

/** The built-in profiles and those of config.toml, with whether their commands are on a PATH. */
export function listProviders(
  customProfiles: ReadonlyMap<string, CustomProfile>,
  path: string,
): Promise<Provider[]> {
  const names = new Set([...builtInProfiles.map(({ name }) => name), ...customProfiles.keys()]);
  return Promise.all(
    [...names].map(async (name) => {
      const profile = profileFor(name, customProfiles.get(name));
      return create(ProviderSchema, {
        name,
        command: profile.command,
        installed: await isInstalled(profile.command[0] ?? "", path),
        installCommand: profile.installCommand,
        keyDelivery: deliveries[profile.key.delivery],
        claims: claimsOf(profile),
      });
    }),
  );
}
