// Package oracle holds only tests. They replay answers recorded from a real API
// server, Cluster API and HyperShift through the code that a simulation runs.
package oracle
