// Package northbound is the contract between the gateway and the writers to
// brokers, and the one forwarder that feeds them from the store.
package northbound
