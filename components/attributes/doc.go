// Package attributes holds the processors that change, test and log a FlowFile's attributes.
package attributes
