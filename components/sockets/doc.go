// Package sockets holds the processors that receive and send messages over TCP and UDP, syslog among them.
package sockets
