package cli

// applianceCommands belong to the flashed image.
type applianceCommands struct{}
