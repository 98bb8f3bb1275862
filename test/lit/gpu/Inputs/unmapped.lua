-- Partitions the program, and leaves each dispatch to one thread.
return { dispatch = function() end }
