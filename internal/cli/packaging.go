package cli

// packagingCommands describe the command line itself.
type packagingCommands struct{}
