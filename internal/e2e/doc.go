// Package e2e tests the gateway as a process, between real brokers.
package e2e
