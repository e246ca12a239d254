export * from "./CodeEditor";
export * from "./controls";
export * from "./Dialog";
export * from "./Icon";
export * from "./layout";
export * from "./Pager";
export * from "./states";
export * from "./toast";
