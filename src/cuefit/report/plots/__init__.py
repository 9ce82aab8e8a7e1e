"""The plots, one subject a module. Users reach them through `cuefit.report`."""
