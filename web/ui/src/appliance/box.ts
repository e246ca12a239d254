// What /appliance says of a flashed box.

export interface Port {
  interface?: string;
  address?: string;
  gateway?: string;
  dns?: string[];
  routes?: string[];
}

export interface Settings {
  hostname?: string;
  plant?: Port;
  uplink?: Port;
  time_servers?: string[];
  proxy?: string;
  no_proxy?: string[];
}

export interface Link {
  name: string;
  mac: string;
  connected: boolean;
  addresses: string[];
}

export interface Box {
  version: string;
  slot: string;
  settings: Settings;
  /** Seconds until the settings are taken back; 0 once they are kept. */
  confirm_within: number;
  links: Link[];
  update: { state: "none" | "installing" | "installed" | "on_trial" | "confirmed" | "rolled_back"; version?: string };
  problems: string[];
}

export interface BoxProps {
  box: Box;
  reload(): void;
}

export const roles = [
  ["plant", "Plant"],
  ["uplink", "Uplink"],
] as const;
