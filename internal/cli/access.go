package cli

// accessCommands set a gateway up and say who may use it.
type accessCommands struct{}
