---@meta kiln
-- Generated from kiln's registry.
-- luacheck: ignore

---A loop's name: `d0`, `d1`, ..., or on a contraction `b`, `m`, `n` or `k`.
---@alias kiln.Loop string

---A size for each loop: a list in loop order, or a table by loop name.
---@alias kiln.Sizes integer[]|table<string, integer>

---An op name, a matcher or a predicate.
---@alias kiln.Pattern string|kiln.Matcher|fun(op: kiln.Handle): any

---An ordered set of ops, which follows them through every rewrite.
---@class kiln.Handle
---@field [integer] kiln.Handle
---@operator len: integer
---@operator add(kiln.Handle): kiln.Handle
---@operator sub(kiln.Handle): kiln.Handle
local Handle = {}

---A list of values.
---@class kiln.Values
---@field [integer] kiln.Values
---@operator len: integer
---@operator add(kiln.Values): kiln.Values
---@operator sub(kiln.Values): kiln.Values
local Values = {}

---Makes the ops of a rewrite.
---@class kiln.Builder
local Builder = {}

---A condition on an op.
---@class kiln.Matcher
---@operator band(kiln.Pattern): kiln.Matcher
---@operator bor(kiln.Pattern): kiln.Matcher
---@operator bnot: kiln.Matcher

---Why `kiln.try` undid an attempt.
---@class kiln.Refusal
---@field message string # The reason.
---@field transform string # The call that was refused.
---@field file string # The script or module that made the call.
---@field line integer # Its line.

---What `dispatch` is told about its dispatch.
---@class kiln.Info
---@field name string

---@class kiln
local kiln = {}

---The machine that a script compiles for.
---@class kiln.Target
---@field kind string # `"cpu"` or `"cuda"`.
---@field arch string # `"x86_64"`, `"aarch64"`, or a GPU's, such as `"sm_80"`.
---@field triple string # The target triple, as LLVM spells it.
---@field cpu string # The processor, as LLVM spells it.
---@field features string # The instruction sets, as LLVM spells them.
---@field vector_bytes integer # The width of a vector register.
---@field vector_registers integer # How many of them there are.
---@field has_fma boolean # Whether a multiply and add can be one instruction.
---@field has_masks boolean # Whether vector instructions take masks.
---@field dot_products string[] # The forms of `use_dot_product` that the CPU has instructions for, the fastest first.
---@field cache_line integer # The length of a cache line, in bytes.
---@field l1_bytes integer # The size of the first-level data cache.
---@field l2_bytes integer # The size of the second-level cache.
---@field l3_bytes integer # The size of the third-level cache.
---@field warp_size integer # The threads in a GPU's warp; 0 on a CPU.
---@field max_threads integer # The most threads in a GPU's block.
---@field shared_bytes integer # The most shared memory of a GPU's block.
---@field multiprocessors integer # How many multiprocessors the architecture's flagship GPU has; 0 on a CPU.
---@field allows_tf32 boolean # Whether `--allow=tf32` lets steps narrow f32 inputs.
---@field exact boolean # Whether `--exact` forbids reordering steps.

---Tests that `other` is not empty, and that each of its ops is one of the handle's or is nested
---in one.
---Returns whether it is so.
---@param other kiln.Handle # The ops to look for.
---@return boolean
function Handle:contains(other) end

---Keeps the handle's ops that match.
---Returns the matching ops, in the handle's order.
---@param what kiln.Pattern # An op name, a matcher, or a function that takes a handle to one op.
---@return kiln.Handle
function Handle:filter(what) end

---Finds the ops nested in the handle's ops. No match gives an empty handle, but a name that is
---no op is an error. An old spelling stands for the op that it is read as. The body that a
---named linalg op implies is not searched.
---Returns the matching ops, in program order.
---@param what? kiln.Pattern # An op name, a matcher, or a function that takes a handle to one op. Left out: every op.
---@return kiln.Handle
function Handle:find(what) end

---Tests that the handle is not empty and that all of its ops match.
---Returns whether they do.
---@param what kiln.Pattern # An op name, a matcher, or a function that takes a handle to one op.
---@return boolean
function Handle:is(what) end

---Joins handles into one.
---Returns each op once, in the order given.
---@param ... kiln.Handle # Any number of handles.
---@return kiln.Handle
function Handle:union(...) end

---Makes two ops of one: the first does the trips of a loop before `point`, the second the rest.
---The handle holds both. A point past the extent leaves the second with nothing to do. A
---reduction keeps its order, unless another reduction loop comes before this one, which makes
---it a reordering step.
---Returns the op before the point, and the op from it on.
---@param loop kiln.Loop # The loop to cut.
---@param point integer # How many trips the first op takes.
---@return kiln.Handle, kiln.Handle
function Handle:split_at(loop, point) end

---@class kiln.TileOptions
---@field parallel? boolean # Makes one `scf.forall` over all tiles.
---@field order? kiln.Loop[] # The loops to put first, outermost first.
---@field count? boolean # Reads `sizes` as the most tiles to make.

---Wraps the op in loops over tiles. The handle follows the tile. Sizes need not divide: the
---last tile is smaller. Any size but 0 makes a loop, even of one trip. Tiling keeps the order
---of a reduction unless it interleaves two reduction loops, which makes it a reordering step. A
---softmax, pad, pack or unpack is tiled by the dimensions of its result.
---Returns one handle per new loop, outermost first; one `scf.forall` if parallel.
---@param sizes kiln.Sizes # A tile size for each loop; 0 or absent leaves the loop whole.
---@param options? kiln.TileOptions
---@return kiln.Handle ...
function Handle:tile(sizes, options) end

---@class kiln.FuseElementwiseOptions
---@field only? kiln.Pattern # Merges just the producers that match. On an op, it is refused if some match but none can be merged.
---@field into? kiln.Pattern # Merges just into the ops that match.

---Merges the op's elementwise producers, and theirs, into its body. Transposes, broadcasts and
---fills count, and the op may be a reduction. Handles to either op hold the merged one. A
---result that is used elsewhere too becomes a result of the merged op if it is read once and
---its other users come later; otherwise, or if it is only a copy, the producer also stays. On a
---function or a loop, does this for all ops inside, but computes nothing twice. Stops at 64
---operands.
---@param options? kiln.FuseElementwiseOptions
function Handle:fuse_elementwise(options) end

---Moves a producer or a consumer into a loop. A producer is copied for each slice that the loop
---reads, also through the loop's inits, outer loops, slices, pads and reshapes; an original
---left without users is erased. A consumer must read tiles that are final. A handle may hold a
---whole chain, and ops that are in the loop already stay where they are.
---Returns the copies in the loop.
---@param loop kiln.Handle # An `scf.for` or `scf.forall`.
---@return kiln.Handle
function Handle:fuse_into(loop) end

---Fuses two loops of one block that have the same bounds and steps. Both handles then hold the
---fused loop. The later loop may read or update the tile that the earlier one finishes in the
---same trip; any other dependence is refused. Ops in between that need the earlier loop move
---behind the fused one. Handles with several loops pair up in order.
---@param other kiln.Handle # A loop of the same kind, before or after this one.
function Handle:fuse_with(other) end

---@class kiln.TileAndFuseOptions
---@field parallel? boolean # Makes one `scf.forall` over all tiles.
---@field order? kiln.Loop[] # The loops to put first, outermost first.
---@field count? boolean # Reads `sizes` as the most tiles to make.
---@field only? kiln.Pattern # Fuses only producers that match.

---Tiles the op, then fuses its producers, and theirs, as deep as the loops slice them. A
---producer that a loop reads whole stays outside it, and so does the init of a reduction loop.
---Returns the new loops as one handle, outermost first; then, for each fused producer in
---program order, its copies.
---@param sizes kiln.Sizes # A tile size for each loop; 0 or absent leaves the loop whole.
---@param options? kiln.TileAndFuseOptions
---@return kiln.Handle, kiln.Handle ...
function Handle:tile_and_fuse(sizes, options) end

---Makes the op's floating-point sums compensated (Kahan-Neumaier), which is about as accurate
---as adding in twice the precision. Each gets a further result for its rounding errors, which
---is added at the end. Where the target has an FMA, the errors of products in the body count
---too. Infinities and NaN come out as from the plain sum. Call it before the steps that cut up
---the reduction loop; all of them carry the errors along. It is a reordering step.
---Returns the fills that start the errors, and the elementwise ops that add them.
---@return kiln.Handle, kiln.Handle
function Handle:compensate() end

---Declares the identity and the merge of a reduction that kiln does not recognise, so that it
---can be split. The step is *trusted*: kiln tests the declaration on finite samples and refuses
---one that fails, but does not prove it. The samples also show whether the combiner commutes;
---one that does not can be split only in blocks or as a tree. With a floating-point result, the
---steps that use the declaration are reordering ones.
---@param identity table # A number for each result that is reduced.
---@param merge function # Takes the partial results of some elements and of those after them, as two value handles, and a builder. Returns those of all together.
function Handle:declare_combiner(identity, merge) end

---@class kiln.MergeSiblingsOptions
---@field only? kiln.Pattern # On a function or a loop: merges just the ops that match.

---Merges reductions that read the same tensor into one op, which passes over it once. One may
---read it through an elementwise op of its own, as a sum of squares does. Handles to any of
---them hold the merged op, which has the loops of the first. None may need another's result;
---ops in between that need one move behind the merged op. On a function or a loop, merges those
---inside that reduce along the same loops with known combiners, up to 8 results. It is exact,
---unless the ops run their reduction loops in different orders.
---@param options? kiln.MergeSiblingsOptions
function Handle:merge_siblings(options) end

---Does the argmax or argmin of one row in two passes. The first finds the best block from the
---values alone, at a fraction of the cost. The handle follows the op, which then searches just
---that block; or the whole row, if there is a NaN, or the best value is a floating-point zero
---or the worst that there is. It is exact, and so is any split of the first pass.
---Returns the first pass on one block, the loop over blocks, and the fills that start a block.
---@param loop kiln.Loop # The reduction loop. All others must have one trip.
---@param block integer # How many elements make a block.
---@return kiln.Handle, kiln.Handle, kiln.Handle
function Handle:narrow_search(loop, block) end

---Computes a reduction and the sums that depend on it in one loop over blocks of their common
---axis. That gives an online softmax or log-sum-exp, flash attention, or a one-pass variance.
---The op is the last sum, an elementwise op after it, or `linalg.softmax`;
---`kiln.match.dependent_sum` takes such sums. Each block adds to the first reduction, corrects
---the sums for its new value, and adds to them. A division by the sum of the exponentials moves
---behind the loop. Handles follow the tiles; an op whose result is used elsewhere also stays.
---Producers are left for `fuse_into`. It is a reordering step that keeps NaN and infinite rows,
---and is refused where a value that needs the first result is rounded to `f16` or `bf16`.
---Returns the loop; the elementwise ops in it that correct the sums; and those behind it, if
---any, that divide and add inits.
---@param size integer # The elements in a block; it need not divide.
---@return kiln.Handle, kiln.Handle, kiln.Handle
function Handle:reduce_online(size) end

---Where the op divides by a number that stays the same along a loop, multiplies by its
---reciprocal instead. A normal quotient stays within 2 ULP for any divisor, and zeros,
---infinities and NaNs behave as before. It is a reordering step.
---@param loop kiln.Loop # The loop, which should be the innermost.
function Handle:share_reciprocal(loop) end

---@class kiln.SplitReductionOptions
---@field parallel? boolean # Split-k: a blocked split whose blocks, each a multiple of 64 long, are the trips of an `scf.forall`. They are merged in order, whichever threads ran them.
---@field blocked? boolean # Gives each partial result one block of the loop, and not every `lanes`-th element. `partial` then still reduces along it.
---@field multiple? integer # For a blocked or parallel split: what the length of a block is a multiple of. The loop then has a trip for each lane, even one without elements, so the fills can be fused into it.

---Accumulates `lanes` partial results in a loop over chunks, then merges them. The handle
---follows `partial`, which keeps the op's loop names, the split one now parallel. `merge` loops
---over the result's dimensions, then the lanes. Takes any size, init and number of results, and
---keeps an argmax's tie and NaN rules. It is a reordering step for a floating-point sum or
---product.
---Returns `partial`, `merge`, the loop over chunks, and the fills that start the lanes.
---@param loop kiln.Loop # A reduction loop.
---@param lanes integer # How many partial results to keep.
---@param options? kiln.SplitReductionOptions
---@return kiln.Handle, kiln.Handle, kiln.Handle, kiln.Handle
function Handle:split_reduction(loop, lanes, options) end

---Reduces a loop as a tree, so that rounding errors grow with the tree's depth and not with the
---extent. Each node starts from the identity and takes its children in order; the root starts
---from the init and takes as many as there are. The handle follows `leaf`, which still reduces
---along the loop. Takes what `split_reduction` takes, and needs one partial result for each
---level. It is a reordering step for a floating-point sum or product.
---Returns `leaf`, the elementwise ops that merge a child into its node, the loops from the root
---down as one handle, and the fills that start the nodes.
---@param loop kiln.Loop # A reduction loop.
---@param fan_ins integer[] # How many elements make a leaf, how many leaves a node, and so on upwards.
---@return kiln.Handle, kiln.Handle, kiln.Handle, kiln.Handle
function Handle:tree_reduction(loop, fan_ins) end

---Accumulates the op's floating-point sums and products in a wider type, and rounds once at the
---end. The terms are computed as before. Call it before the steps that cut up the reduction
---loop. It is a reordering step.
---Returns the elementwise ops that widen the inits, and those that round the results.
---@param type? string # `"f32"` or `"f64"`. Default: `f32` for 16-bit floats, and `f64` for `f32`.
---@return kiln.Handle, kiln.Handle
function Handle:widen_accumulator(type) end

---Takes the reshapes out from between the handle's ops, so that they can share loops. It splits
---their loops and drops unit ones, contractions' too, however short that leaves them. A reshape
---stays if the sizes at its ends have no common factors by form.
function Handle:absorb_reshapes() end

---Makes one loop of each group, on reshaped operands. A group's loops must be consecutive
---dimensions of each operand that has one of them. The new loop takes the place of the first.
---With no groups, collapses all that it can without reordering a reduction.
---@param ...? kiln.Loop[] # Each a list of loops, outermost first.
function Handle:collapse_loops(...) end

---Converts each input that the body uses only after a conversion ahead of time, in an
---elementwise op. A product of `f16` in `f32` becomes an `f32` product, for example, which no
---longer converts in its innermost loop. The handle follows the op.
---Returns the new ops; none if the body converts no input.
---@return kiln.Handle
function Handle:convert_inputs() end

---Rewrites a softmax, pad, pack, unpack, concat or the like as structured ops. The handle then
---holds those, in program order: for a softmax a fill, the maximum, the exponential, a fill,
---the sum and the division; for a pad a fill and a copy.
function Handle:decompose() end

---Removes the op's loops and operand dimensions whose extent is known to be 1, as in a tile.
---The other loops are numbered anew, and keep the names `b`, `m`, `n` and `k`. No data is
---copied.
function Handle:drop_unit_dims() end

---Turns a convolution into a gather of patches and a contraction, which the handle follows. Its
---loop `m` runs over the pixels, and the images too where the result's layout allows; `n` over
---the output channels; `k` over the window and the input channels; `b` over the groups, or else
---the images. The patch op keeps the loops of `k` apart, so fuse it before tiling `k`. Operands
---whose layout does not fit are transposed. The sum keeps its order.
---Returns the patch op and the contraction.
---@return kiln.Handle, kiln.Handle
function Handle:im2col() end

---Permutes the op's loops. Afterwards `d0` is the new outermost one, while `b`, `m`, `n` and
---`k` stay with their loops. Swapping two reduction loops is a reordering.
---@param order kiln.Loop[] # Outermost first; those left out follow in their order.
function Handle:interchange(order) end

---Moves an op, with what it needs, out of `loop`, or out of as many loops as it does not depend
---on. An op that can fail stays in a loop that may have no trips. On a loop or function with no
---argument it does what kiln does after the script: it hoists invariant scalars, vectors and
---slices, and carries accumulators as vectors.
---@param loop? kiln.Handle # A loop around the op.
function Handle:hoist(loop) end

---Makes an elementwise op update one of its inputs, and the op that computes that input write
---where the result belongs. No temporary is left between them. Nothing may read the input after
---the op.
---@param operand integer # The input, counted from 1.
function Handle:in_place(operand) end

---@class kiln.MultiBufferOptions
---@field at? kiln.Handle # The loop whose trips rotate them. Default: the innermost around the temporary.

---Replaces the temporary that an op in a loop writes, or a `tensor.empty` there, by `count`
---buffers outside the loop. Trip `t` uses buffer `t mod count`. A later `pipeline` keeps at
---least that many buffers for what it runs early.
---@param count integer # How many buffers.
---@param options? kiln.MultiBufferOptions
function Handle:multi_buffer(count, options) end

---@class kiln.PackOptions
---@field outer? kiln.Loop[] # The order of these loops' dimensions in each packed operand. Default: as they are.
---@field inner? kiln.Loop[] # The order of the loops and dimensions within a tile; those left out follow.

---Lays the operands out as tiles with `linalg.pack`, and the results back with `linalg.unpack`.
---The handle follows the op, whose packed loops keep their names and now count tiles; the loops
---within a tile come after all others. Partial tiles are padded as by `pad`. An init that is a
---fill is filled in the new layout. Packs and unpacks can be tiled, fused and decomposed;
---`canonicalize` cancels a pair that undo each other.
---Returns the packs and the unpacks.
---@param sizes kiln.Sizes # A tile size for each loop; 0 or absent leaves it alone.
---@param options? kiln.PackOptions
---@return kiln.Handle, kiln.Handle
function Handle:pack(sizes, options) end

---@class kiln.PackOperandOptions
---@field at? kiln.Handle # A loop around the op, or the function. Default: right before the op.
---@field order? kiln.Loop[] # The loops that become the tile's last dimensions, in this order.
---@field first? kiln.Handle # A loop that picks the tile, to be the outermost of those that copy. The layout stays the same, but tiles that lie side by side can be read row by row.

---Copies an operand into a contiguous buffer, and makes the op use that. With `at`, one buffer
---takes all the tiles that the op reads during a trip of that loop, in the order in which it
---reads them. For an init it takes all that is updated during a trip, and is copied back
---afterwards; a fill goes straight to the buffer. A copy is an op like any other: tile and
---vectorize it.
---Returns the copy, for an init also the one back; and the loops around it as one handle.
---@param operand integer # Counted from 1, inputs first.
---@param options? kiln.PackOperandOptions
---@return kiln.Handle, kiln.Handle
function Handle:pack_operand(operand, options) end

---@class kiln.PadOptions
---@field value? number|boolean # Pads the inputs with this, if it can be shown to be neutral.
---@field unchecked? boolean # Trusts `value`.

---Rounds the op's loops up to multiples, on padded copies of its operands. The handle follows
---the padded op. The pad values are derived from the body; where none is neutral, the body
---skips the extra trips. A partial tile padded to its tile size becomes static.
---Returns the new `tensor.pad` ops.
---@param multiples kiln.Sizes # For each loop; 0, 1 or absent leaves it alone.
---@param options? kiln.PadOptions
---@return kiln.Handle
function Handle:pad(multiples, options) end

---@class kiln.PrefetchOptions
---@field at? kiln.Handle # A loop around the op, or several whose trips count as one sequence. Default: the innermost.
---@field distance? integer # How many trips ahead. Default: 1.
---@field over? kiln.Handle # A loop inside `at`. The requests are shared out among all its trips, so that a large tile arrives while the op computes.
---@field through? kiln.Handle # The op that makes the operand, and is yet to be fused into the loops. The requests are for what it will read of its first input.

---On each trip of a loop, prefetches the part of an input that the op will read `distance`
---trips later, with one request for each cache line. A request never faults. Call it after
---fusing and before `vectorize`. Before `pack_operand` it fetches what the copy will read, and
---after it the packed tiles.
---@param operand integer # The input, counted from 1.
---@param options? kiln.PrefetchOptions
function Handle:prefetch(operand, options) end

---@class kiln.CoalesceOptions
---@field depth? integer # How many loops to merge, this one included. Default: as many as can be.

---Makes one loop over all trips of a nest, in their order. Handles to each loop of the nest
---then hold it. The loops are all sequential or all parallel, with only slices and index
---arithmetic between them. The dimensions of a parallel loop become one, too.
---@param options? kiln.CoalesceOptions
function Handle:coalesce(options) end

---Makes a sequential loop parallel. Each trip must read and write only its own tile of every
---tensor that the loop carries, so a reduction loop is refused. The handle holds the
---`scf.forall`; a loop that is parallel already stays as it is.
function Handle:parallelize() end

---@class kiln.PeelOptions
---@field front? integer # Peels this many first trips instead; the handle keeps just the main loop.
---@field along? kiln.Loop # Peels only this dimension of a parallel loop; its first is `d0`.

---Gives the last, partial trip a loop of its own, so that all tiles of the main loop are whole
---and static. Afterwards `loop[1]` is the main loop, and handles to ops in it hold both copies.
---A loop whose step divides its range stays as it is. A parallel loop is peeled along each of
---its dimensions.
---Returns the main loop, and the peeled loops.
---@param options? kiln.PeelOptions
---@return kiln.Handle, kiln.Handle
function Handle:peel(options) end

---@class kiln.PipelineOptions
---@field depth? integer # How many trips ahead. Default: 1.
---@field early? kiln.Handle # The ops to run ahead; one in an inner loop takes that loop along. Default: the copies, pads and vector reads that need no carried value.

---Runs some ops of the body, and what they need, `depth` trips ahead of the rest. A prologue
---loop runs them for the first trips, and an epilogue loop finishes the last. Takes any trip
---count. Tensors wait for their trip in `depth + 1` rotating buffers, vectors in registers. The
---handle holds the main loop and the epilogue, and handles to ops in the body hold both copies.
---On a GPU, the copies of `promote` then run while earlier trips compute, with one barrier in
---each trip.
---Returns the main loop, the prologue and the epilogue.
---@param options? kiln.PipelineOptions
---@return kiln.Handle, kiln.Handle, kiln.Handle
function Handle:pipeline(options) end

---Branches on the dynamic extent of a loop, to a copy of the op for each listed size, in which
---that extent is static. The op as it was takes all other sizes. The handle holds them all.
---Returns a handle for each size, then the general op.
---@param loop kiln.Loop # A loop whose extent is dynamic.
---@param sizes integer[] # The sizes to test for, in this order.
---@return kiln.Handle ...
function Handle:specialize(loop, sizes) end

---Repeats the body `factor` times in each trip. Takes any trip count, dynamic too, and adds a
---remainder loop where one is needed. A loop that is unrolled whole is removed. Handles to ops
---in the body hold every copy.
---@param factor? integer # Default: all trips, which must be constant.
function Handle:unroll(factor) end

---Unrolls the loop by `factor`, and fuses the copies of each loop inside it into one that
---carries all their tiles. After `vectorize`, the accumulators of all copies stay in registers.
---Takes any trip count, and adds a remainder loop where one is needed. Every element is
---computed in the order that it was; a nest in which it would not be is refused.
---@param factor integer # How many trips run side by side.
function Handle:unroll_and_jam(factor) end

---Makes a sum of products of narrow integers in `i32`, or of `bf16` in `f32`, use a dot-product
---instruction. Elementwise ops gather each input into `i32` words of 2 or 4 numbers along a
---reduction loop. The handle follows the op, whose loops keep their names; that one now counts
---words. Tile, pack and vectorize it like an `f32` product. Integers are exact: zero points,
---and signs that the instruction lacks, are made up for in the init. With `bf16` it is a
---reordering step.
---Returns the two ops that gather words; and the pads, sums and correction, if any.
---@param form? string # `"s8s8"`, `"u8u8"`, `"u8s8"`, `"s16s16"` or `"bf16"`. One that the target lacks runs as plain arithmetic. Default: the best of `target.dot_products`.
---@return kiln.Handle, kiln.Handle
function Handle:use_dot_product(form) end

---Turns a small structured op or pad into vector code; the handle then holds the writes of its
---results. What does not fill a vector is masked, and spare lanes never load, divide or gather.
---Reduction loops run in order, except that one along which the inputs lie, with no parallel
---loop to use instead, is summed across lanes: a reordering step, which `--exact` does without.
---The sizes may multiply to at most 16384.
---@param sizes? kiln.Sizes # Must cover each loop's extent. Default: the bound on it, rounded up to whole registers along the lanes.
function Handle:vectorize(sizes) end

---Simplifies the ops nested in the handle. Folds constants and index arithmetic, makes shapes
---static where they are known, forwards slices and vectors, removes loops of one trip or none,
---and erases unused ops and results. kiln does this after the script in any case.
function Handle:canonicalize() end

---Merges equal ops nested in the handle. A handle to any of them holds the survivor, once.
function Handle:cse() end

---Turns a named op into the equal `linalg.generic`, which the handle follows. No other step
---needs this first; it shows the op's loops, maps and body.
function Handle:generalize() end

---@class kiln.BufferizeOptions
---@field remarks? boolean # Says where each copy and heap allocation is, and why.

---Takes a function from tensors to memrefs, in place unless a conflict forces a copy. kiln does
---this after every script; call it to see the remarks, or to go on with the buffers. Handles
---follow their ops, and a function on buffers stays as it is.
---@param options? kiln.BufferizeOptions
function Handle:bufferize(options) end

---Copies an op, with its attributes and its body. Handles to the original do not gain the copy.
---Returns the copy's results.
---@param op kiln.Handle # One op, which may be the one that is rewritten.
---@param operands? any # Values of the same types, instead of its own.
---@return kiln.Values
function Builder:clone(op, operands) end

---Copies the ops of a body, such as a structured op's, named or not. A `linalg.index` then
---counts the loops of the op around the copy.
---Returns what the body yields.
---@param op kiln.Handle # One op with one body.
---@param args any # A value for each argument of the body.
---@return kiln.Values
function Builder:clone_body(op, args) end

---Makes a constant. A vector or a static tensor has the number in every element.
---Returns the constant.
---@param number number|boolean # Rounded to a float type; must fit an integer type.
---@param type any # Text such as `"f32"`, or a value that has the type.
---@return kiln.Values
function Builder:constant(number, type) end

---Makes a `tensor.empty`, as the init of an op that writes all of it.
---Returns the tensor.
---@param shape any # A tensor to take the sizes from, or a list of integers and `index` values.
---@param element? any # A type, or a value with such elements. By default those of the tensor.
---@return kiln.Values
function Builder:empty(shape, element) end

---Makes a `linalg.generic`. A loop that the map of an init lacks is a reduction.
---Returns the op's results.
---@param inputs any # A value handle, or a list of them.
---@param inits any # The same.
---@param maps? string[] # One for each operand, such as `"(i, j) -> (j)"` or `"identity"`. With `nil`, all are the identity.
---@param body function # Takes a value handle with an element of each operand, and returns the new element of each init.
---@return kiln.Values
function Builder:generic(inputs, inits, maps, body) end

---@class kiln.OpOptions
---@field types? any # Of the results, where the operands do not imply them: text such as `"f32"`, a value that has the type, or a list of these.
---@field attributes? table # By name: numbers, booleans, lists, in which `false` is a dynamic size, and MLIR text. A map needs no `affine_map<>`, and a `predicate` may be its name.
---@field body? function # Takes the body's arguments as a value handle, and returns what it yields. For `linalg.generic`, `map` and `reduce`, `tensor.generate` and `pad`, and `scf.for` and `if`.
---@field otherwise? function # The second body of `scf.if`.

---Makes and verifies an op of the `arith`, `math`, `affine`, `linalg`, `tensor`, `vector`,
---`scf`, `cf` or `ub` dialect. Operands and attributes are those of MLIR's generic form.
---Arithmetic on whole tensors becomes a `linalg.generic`.
---Returns the op's results.
---@param name string # As MLIR 22 spells it.
---@param operands? any # A value handle, or a list of them. The last item of a structured op is its inits; an op with `operandSegmentSizes` takes an item, which may be a list, for each group. A number takes the type of the other operands of arithmetic, the element type of a structured op's init, and otherwise `index`.
---@param options? kiln.OpOptions
---@return kiln.Values
function Builder:op(name, operands, options) end

---Replaces each op by what a Lua function builds. The step is *trusted*: kiln verifies the new
---ops and checks their sizes, but not that they compute the same. The handle follows the ops
---that compute the returned values, and ops that lose their last user are erased. A named op
---whose body changes is generalized.
---Returns the new ops.
---@param fn function # Takes a handle to one op and a builder, and returns a value for each of the op's results. Returning nothing leaves the op alone and drops what was built.
---@return kiln.Handle
function Handle:rewrite(fn) end

---Tries each alternative in turn, and keeps the first that is not refused. If all are, so is
---this call, with every reason.
---Returns that alternative's results.
---@param alternatives table # A list of functions.
---@return any ...
function kiln.first(alternatives) end

---Declares a tuning parameter. `--param=NAME=VALUE` sets it to any value of the type of the
---choices: an integer, a number, `true` or `false`, a string, or a list of integers written as
---`4,16`. `#2` is the second choice, whatever its type. `kiln tune` searches the choices.
---Returns the first choice, unless the parameter is set.
---@param name string # As `--param` spells it.
---@param choices table # The values worth trying, the default first.
---@return any
function kiln.param(name, choices) end

---Refuses, as a transform does, so that `kiln.try` and `kiln.first` move on. For a bug in a
---script, use `error`.
---Returns never, so it may stand for a value, as in `found or kiln.refuse(...)`.
---@param message string # Why, and what to try instead.
---@param handle? kiln.Handle # The op to point at.
---@return any
function kiln.refuse(message, handle) end

---Reports a remark at the script's line, which `--remarks` shows. A refused attempt takes its
---remarks back.
---@param message string # What to say.
---@param handle? kiln.Handle # The op to point at.
function kiln.remark(message, handle) end

---Calls a function, and undoes all that it did if it is refused. Handles hold what they held
---before, and those to ops made inside are empty. An error is undone too, and then passed on.
---Attempts nest.
---Returns `true` and the function's results, or `false` and the reason, which has `.message`,
---`.transform`, `.file`, `.line` and `tostring`.
---@param fn function # The attempt.
---@param ... any # Passed to `fn`.
---@return boolean, kiln.Refusal|any, any ...
function kiln.try(fn, ...) end

---Goes to the other ops that compute with the results of the handle's ops. Looks through casts,
---slices, reshapes, `insert_slice` and the values that enter and leave loops, so tiling does
---not change the answer. Never gives constants, `tensor.empty`, `tensor.dim` or terminators.
---Returns the consumers, in program order.
---@param what? kiln.Pattern # Keeps only the ops that this name, matcher or predicate takes.
---@return kiln.Handle
function Handle:consumers(what) end

---Gives the operands of one op that its results start from: a linalg op's `outs`.
---Returns a value handle with an entry for each init, in order.
---@return kiln.Values
function Handle:inits() end

---Gives the operands of one op that are not inits: a linalg op's `ins`.
---Returns a value handle with an entry for each input, in order.
---@return kiln.Values
function Handle:inputs() end

---Gives the operands of one op.
---Returns a value handle with an entry for each operand, in order.
---@return kiln.Values
function Handle:operands() end

---Goes to the op that encloses each op of the handle. The function has no parent.
---Returns the enclosing ops, in program order.
---@param what? kiln.Pattern # Goes on outwards to the nearest op that this takes.
---@return kiln.Handle
function Handle:parent(what) end

---Goes to what computes one operand of one op. Looks through casts, slices, reshapes,
---`insert_slice` and the values that enter and leave loops, so tiling does not change the
---answer. Never gives constants, `tensor.empty`, `tensor.dim` or terminators.
---Returns the producer; none for an argument, several for a tensor made in pieces.
---@param operand integer # Counted from 1: the inputs, then the inits.
---@return kiln.Handle
function Handle:producer(operand) end

---Goes to the other ops that compute what the handle's ops use. Looks through casts, slices,
---reshapes, `insert_slice` and the values that enter and leave loops, so tiling does not change
---the answer. Never gives constants, `tensor.empty`, `tensor.dim` or terminators.
---Returns the producers, in program order.
---@param what? kiln.Pattern # Keeps only the ops that this name, matcher or predicate takes.
---@return kiln.Handle
function Handle:producers(what) end

---Gives the results of the handle's ops.
---Returns a value handle with an entry for each result, in order.
---@return kiln.Values
function Handle:results() end

---Goes to every op that has a result of the handle's ops as an operand. Unlike `consumers` it
---looks through nothing and leaves nothing out.
---Returns the users, in program order.
---@param what? kiln.Pattern # Keeps only the ops that this name, matcher or predicate takes.
---@return kiln.Handle
function Handle:users(what) end

---Does the function's work on constants alone ahead of time. Results of up to 256 elements
---become constants. Larger ones get dispatches of their own that run once, unless they are
---broadcasts or over four times the size of their data.
function Handle:fold_constants() end

---Makes the handle's ops one dispatch, which holds nothing else but their fills, slices and
---constants. For a script's `graph`. Refused if the ops are in different blocks, or if another
---op or a check must run between them.
---@param name? string # Ends the dispatch's name, in place of its op and shape.
function Handle:group(name) end

---Takes reshapes out from between the function's elementwise ops and reductions, by splitting
---their parallel loops and dropping unit ones. A contraction changes only in its batch loops,
---to get at a transpose in front of it.
function Handle:propagate_reshapes() end

---Gives each op a dispatch of its own, or only keeps it out of the dispatches of certain
---others. For a script's `graph`.
---@param from? kiln.Handle # The ops to keep away from; any others may still be fused.
function Handle:separate(from) end

---Moves the reshapes that follow a contraction or convolution below its elementwise consumers.
---Where a consumer cannot take the product's shape, a contraction takes the consumer's, unless
---that would leave it short loops.
function Handle:sink_reshapes() end

---@class kiln.MapOptions
---@field threads? integer # For an outermost loop: the threads in each block. By default as many as the loops inside it use.
---@field cyclic? boolean # Lets the loop have more trips than there are threads or warps, which then take them in turn.
---@field band? integer # For blocks: takes the last two dimensions this many rows at a time, column by column, so that blocks that run together find each other's operands in the L2 cache.

---Gives the trips of a parallel loop to a GPU's blocks, warps or threads, with its last
---dimension changing fastest. Mapped loops nest in that order, and any may be left out: an
---outermost loop of threads spans the whole grid. Map from the outside in. kiln places the
---barriers.
---@param to string # `"blocks"`, `"warps"` or `"threads"`.
---@param options? kiln.MapOptions
function Handle:map(to, options) end

---Computes a warp's contraction on tensor cores, with `mma.sync`. It sums products of `f16` or
---`bf16` in `f32`, and under `--allow=tf32` also of `f32`. Operands that were promoted, and
---whose sizes are multiples of 16, are read with `ldmatrix`; any others element by element. In
---a loop of blocks, the result stays in registers across the loops that sum into it. It is a
---reordering step.
function Handle:mma() end

---@class kiln.PromoteOptions
---@field padding? integer # Unused elements after each row, which move the rows to different banks.
---@field swizzle? boolean # Permutes the 16-byte pieces of each row instead, which takes no room. A tile that anything but `mma` reads, or whose rows are not 32, 64 or a multiple of 128 bytes, is padded by 16 bytes.
---@field order? kiln.Loop[] # For an input: the loops that become the tile's last dimensions, in this order.

---Gives an operand a tile in shared memory, which the threads of the block or warp fill
---together, right before the op. Each moves 16 bytes at a time, or as many as are known to be
---aligned, with `cp.async` where the tile is a plain copy. If the operand comes from a pad in
---the same launch, a fill, or an elementwise op in the same loop, that becomes part of the
---copy. `pipeline` on the loop around it keeps several tiles under way.
---Returns the ops that fill the tile.
---@param operand integer # Counted from 1, inputs first.
---@param options? kiln.PromoteOptions
---@return kiln.Handle
function Handle:promote(operand, options) end

---@class kiln.ReduceAcrossOptions
---@field run? integer # How many neighbouring elements a thread takes at a time. Default: 1.

---Shares a reduction loop out among the threads of the warp or block that runs the op. They
---take runs of its elements in turn, so that their reads coalesce, and each keeps its partial
---result in registers. The partial results meet once, in shared memory, and a warp merges them
---by shuffles. The handle follows `partial`, which reduces one run, in a loop over chunks;
---`peel` that loop for whole runs. Takes any size, init and number of results, and any combiner
---that commutes, and keeps an argmax's tie and NaN rules. It is a reordering step for a
---floating-point sum or product.
---Returns `partial`, `merge`, the loop of threads, and the fills that start their partial
---results.
---@param loop kiln.Loop # A reduction loop.
---@param threads integer # How many threads take part.
---@param options? kiln.ReduceAcrossOptions
---@return kiln.Handle, kiln.Handle, kiln.Handle, kiln.Handle
function Handle:reduce_across(loop, threads, options) end

---Reads an attribute of one op. Numbers, booleans, strings, arrays and dictionaries become the
---same in Lua, and a unit attribute is `true`. A `dense` attribute of up to 4096 elements is a
---flat list. A dynamic entry in a list of sizes is `false`. Anything else is its text.
---Returns the attribute's value, or `nil` if the op has none of that name.
---@param name string # As in the op's generic form.
---@return any
function Handle:attribute(name) end

---Says how one structured op accumulates each result. `kind` is `"add"`, `"multiply"`, `"max"`,
---`"min"`, `"and"`, `"or"`, `"xor"`, `"argmax"`, `"argmin"`, `"declared"`, or `"none"` for a
---result that is not reduced. `reorders` says whether another order can round differently.
---`commutes` is false for a declared combiner whose elements may be grouped, but not change
---places.
---Returns a record for each result; or `nil` and the reason why the order cannot change.
---@return { kind: string, reorders: boolean, commutes: boolean }[]?, string?
function Handle:combiners() end

---Lists the loops of one contraction by role. `b` loops are in both inputs and the result, `m`
---in the first input and the result, `n` in the second input and the result, and `k` in both
---inputs only.
---Returns a list of loop names for each role, or `nil` if the op is no contraction.
---@return { b: string[], m: string[], n: string[], k: string[] }?
function Handle:contraction() end

---Lists the loops of one convolution or pooling by role.
---
---| Field | Meaning |
---|---|---|
---| `image`, `window`, `strides`, `dilations` | an entry for each dimension that is read at
---`stride * image + dilation * window`; `window` is `false` where there is none |
---| `batch` | loops in the image and the result; a pooling's channels too |
---| `input_channels` | in the image and the filter |
---| `output_channels` | in the filter and the result |
---| `depth` | in all three: the channels of a depthwise convolution, or groups |
---| `filter` | which input is the filter: 1 or 2 |
---| `pooling` | whether the filter only gives the window its shape |
---Returns a record, or `nil` if the op is neither.
---@return { image: string[], window: (string|false)[], strides: integer[], dilations: integer[], batch: string[], input_channels: string[], output_channels: string[], depth: string[], filter: integer, pooling: boolean }?
function Handle:convolution() end

---Says where in the payload one op comes from.
---Returns `file:line:column`.
---@return string
function Handle:location() end

---Describes the loops of one structured op, `scf.for` or `scf.forall`. The list is in loop
---order, and also has each loop under its name and its role.
---
---| Field | Meaning |
---|---|---|
---| `name` | `"d0"`, `"d1"` and so on |
---| `role` | `"b"`, `"m"`, `"n"` or `"k"` where only this loop has that role |
---| `kind` | `"reduction"` if two trips can write one element, else `"parallel"`;
---`"sequential"` for `scf.for` |
---| `size` | the number of trips, if it is constant |
---| `bound` | the most trips that there can be, if that is known, as for a tile |
---| `step` | of `scf.for` and `scf.forall`, if it is constant |
---Returns a record for each loop.
---@return table<integer|string, { name: string, role: string?, kind: string, size: integer?, bound: integer?, step: integer? }>
function Handle:loops() end

---Describes how one structured op indexes each operand.
---
---| Field | Meaning |
---|---|---|
---| `text` | the map: `"(d0, d1) -> (d1)"` |
---| `loops` | for each dimension of the operand its loop, or `false` for any other expression:
---`{ "d1" }` |
---| `uses` | the set of loops that appear in any way: `{ d1 = true }` |
---| `contiguous` | the loop, if any, that walks with stride 1 the last dimension whose size is
---not 1; in a window, the parallel one |
---| `projection` | whether each dimension is a loop, and each a different one |
---Returns a record for each operand: the inputs, then the inits.
---@return { text: string, loops: (string|false)[], uses: table<string, boolean>, contiguous: string?, projection: boolean }[]
function Handle:maps() end

---Gives the name of the handle's op. Several ops must all have the same name.
---Returns the name, as MLIR 22 spells it.
---@return string
function Handle:name() end

---Prints the handle's ops as MLIR. Constants of over 4096 elements are left out.
---Returns the text, with no newline at its end.
---@return string
function Handle:text() end

---Says why one op does not match: which condition failed, on which op, and where that op is. A
---predicate can give its own reason as a second result.
---Returns the reason, or `nil` if the op matches.
---@param what kiln.Pattern # An op name, a matcher, or a function that takes a handle to one op.
---@return string?
function Handle:explain(what) end

---Matches one op, and gives the parts that the matcher captured. `root` is the op itself. A
---part that is absent is `nil`.
---Returns a table of handles by name, or `nil` if the op does not match.
---@param what kiln.Pattern # An op name, a matcher, or a function that takes a handle to one op.
---@return table<string, kiln.Handle>?
function Handle:match(what) end

kiln.match = {}

---Takes an op that meets every condition; also written `a & b`. The conditions are tested in
---order, up to the first that fails.
---Returns a matcher.
---@param ... kiln.Pattern # Matchers, op names or predicates.
---@return kiln.Matcher
function kiln.match.all(...) end

---Takes an op that meets one of the conditions; also written `a | b`. The first that holds
---gives the captures.
---Returns a matcher.
---@param ... kiln.Pattern # Matchers, op names or predicates.
---@return kiln.Matcher
function kiln.match.any(...) end

---Takes the last op of an attention: a contraction, a softmax in any spelling, and a
---contraction along the softmax's axis. The scores may be scaled, and masked by a sum or a
---`select`. A `select` may clear probabilities, and the division by the sum may come last.
---Captures, where present:
---
---| Name | Holds |
---|---|---|
---| `scores`, `output` | the two contractions |
---| `scale`, `mask` | the ops that apply these |
---| `max`, `exp`, `sum`, `softmax` | the parts of the softmax, and its last op |
---| `query`, `key`, `value` | value handles to these tensors |
---| `ops` | all of its ops, with the fills, transposes and casts that feed them |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.attention() end

---Takes a structured op whose body is exactly these ops, in order, leaving constants and the
---`yield` aside. A named op has the body that it implies.
---Returns a matcher.
---@param ... kiln.Pattern # Op names, matchers or predicates.
---@return kiln.Matcher
function kiln.match.body(...) end

---Takes what `part` takes, and names the op in the table that `match` returns. All ops captured
---under one name are in one handle.
---Returns a matcher.
---@param name string # Anything but `root`.
---@param part? kiln.Pattern # A matcher, an op name or a predicate. Left out: every op.
---@return kiln.Matcher
function kiln.match.capture(name, part) end

---Takes an op if one of its `consumers` matches. Each that does gives its captures.
---Returns a matcher.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.consumer(part) end

---Takes an op if one that is nested in it matches. The body that a named linalg op implies
---counts, but nothing in it is captured.
---Returns a matcher.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.contains(part) end

---Takes an op that sums the products of two inputs: a matmul, matvec, dot product or einsum. It
---may be named or generic, convert its inputs, use `math.fma`, and work on floats, integers or
---booleans. Captures `leading`, `fill` and `trailing`, as `match.reduction` does.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.contraction() end

---Takes an op that sums the products of a filter and a sliding window of an image. It may be
---named or generic, strided, dilated, grouped or depthwise, in any layout; `convolution` gives
---the roles of its loops. Captures `leading`, `fill` and `trailing`, as `match.reduction` does.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.convolution() end

---Takes an elementwise op that only moves the elements of its one input: a copy, transpose or
---broadcast, named or not.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.copy() end

---Takes a sum that needs an earlier reduction along the same axis, and that `reduce_online` can
---compute in one pass with it: the sum of a softmax or a log-sum-exp, the second contraction of
---an attention, or a variance. Captures:
---
---| Name | Holds |
---|---|---|
---| `first` | the maximum, or the sum behind the mean |
---| `sums` | the op, and the sums in front of it that depend on `first` too |
---| `ops` | all of these, and the linalg ops between them |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.dependent_sum() end

---Takes an op whose first result has one of these element types.
---Returns a matcher.
---@param ... string # Such as `"f32"` or `"i8"`; `"float"` and `"integer"` stand for all of a kind.
---@return kiln.Matcher
function kiln.match.element(...) end

---Takes a structured op without reduction loops that indexes its operands by plain loops. So it
---takes fills, copies, broadcasts and transposes, but no stencil.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.elementwise() end

---Takes the last op of a GELU, exact or approximated by tanh, however its arithmetic is divided
---among ops. It goes by the values on 25 samples, so the erf may also be spelled out as
---polynomials. Captures, where present:
---
---| Name | Holds |
---|---|---|
---| `erf` or `tanh` | the op that applies this function; `erfc` counts as the first |
---| `input` | a value handle to the tensor that it starts from |
---| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.gelu() end

---Takes an op if what computes one of its inits matches.
---Returns a matcher.
---@param position integer # Among the inits, from 1.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.init(position, part) end

---Takes an op if what computes one of its inputs matches.
---Returns a matcher.
---@param position integer # Among the inputs, from 1.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.input(position, part) end

---Takes the last op of a layer norm, however its arithmetic is divided among ops. The variance
---may be the mean of the squared deviations, or the mean of the squares less the squared mean.
---The epsilon, the weight and the bias are optional; the last two vary only along the
---normalized axes. Captures, where present:
---
---| Name | Holds |
---|---|---|
---| `mean`, `variance` | the reductions behind these |
---| `centred` | the op that subtracts the mean |
---| `input`, `weight`, `bias` | value handles to these tensors |
---| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.layer_norm() end

---Takes a structured op whose loops are of these kinds, in loop order.
---Returns a matcher.
---@param pattern string # `p` is a parallel loop, `r` a reduction and `.` either. After one of these, `*` means any number, `+` at least one and `?` at most one.
---@return kiln.Matcher
function kiln.match.loops(pattern) end

---Takes a structured op with these indexing maps.
---Returns a matcher.
---@param ... string # One for each operand, inputs first, or one for all. Each is a map such as `"(i, j) -> (j)"`, or `"identity"`, `"permutation"`, `"projection"` (loops in any order, some left out) or `"any"`.
---@return kiln.Matcher
function kiln.match.maps(...) end

---Takes an op that meets none of the conditions; for one, also written `~a`. Captures nothing.
---Returns a matcher.
---@param ... kiln.Pattern # Matchers, op names or predicates.
---@return kiln.Matcher
function kiln.match.none(...) end

---Takes every op, and keeps the captures of `part` if that matches.
---Returns a matcher.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.optional(part) end

---Takes an op that reduces each sliding window of an image, where the other input only gives
---the window its shape. Captures `leading`, `fill` and `trailing`, as `match.reduction` does.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.pooling() end

---Takes an op if one of its `producers` matches. Each that does gives its captures.
---Returns a matcher.
---@param part kiln.Pattern # A matcher, an op name or a predicate.
---@return kiln.Matcher
function kiln.match.producer(part) end

---Takes a sum of products of two integer inputs, one or both less a zero point that is the same
---for all terms, as `linalg.quantized_matmul` is.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.quantized_product() end

---Takes an op whose first result has this many dimensions.
---Returns a matcher.
---@param count integer # The exact number or, with `most`, the least.
---@param most? integer # The greatest number.
---@return kiln.Matcher
function kiln.match.rank(count, most) end

---Takes a structured op with a reduction loop, contractions and convolutions included. Whether
---its order may change is for `combiners` to say. Captures, where present:
---
---| Name | Ops |
---|---|---|
---| `leading` | the elementwise ops, other than fills, that compute its inputs |
---| `fill` | the fills, named or generic, that its results start from |
---| `trailing` | the elementwise ops that use its results |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.reduction() end

---Takes the last op of a softmax, however its arithmetic is divided among ops. It may be
---`linalg.softmax`, multiply by a reciprocal, run along any axes, and leave out the maximum.
---Captures, where present:
---
---| Name | Holds |
---|---|---|
---| `max`, `exp`, `sum` | the ops that compute these |
---| `input` | a value handle to the tensor that it starts from |
---| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.softmax() end

---Takes an op that has loops, maps and a body: `linalg.generic` and the named linalg ops, but
---not `softmax`, `pack` or `unpack`.
---Returns a matcher.
---@return kiln.Matcher
function kiln.match.structured() end

---Takes an op whose results this many ops use directly. A `return` counts, and a `tensor.dim`
---does not.
---Returns a matcher.
---@param count integer # The exact number or, with `most`, the least.
---@param most? integer # The greatest number.
---@return kiln.Matcher
function kiln.match.users(count, most) end

---Gives the number that one value is known to hold. It may be a scalar constant, a splat, a
---fill with a constant, or a slice of these. An `i1` gives a boolean.
---Returns the number, or `nil`.
---@return number|boolean|nil
function Values:constant() end

---Goes to the ops that compute with the values. Looks through casts, slices, reshapes,
---`insert_slice` and the values that enter and leave loops, so tiling does not change the
---answer. Never gives constants, `tensor.empty`, `tensor.dim` or terminators.
---Returns the consumers, in program order.
---@param what? kiln.Pattern # Keeps only the ops that this name, matcher or predicate takes.
---@return kiln.Handle
function Values:consumers(what) end

---Goes to the ops that compute the values. Looks through casts, slices, reshapes,
---`insert_slice` and the values that enter and leave loops, so tiling does not change the
---answer. Never gives constants, `tensor.empty`, `tensor.dim` or terminators.
---Returns the producers, in program order.
---@return kiln.Handle
function Values:producer() end

---Describes the type of one value.
---
---| Field | Meaning |
---|---|---|
---| `text` | the whole type: `"tensor<4x?xf32>"` |
---| `kind` | `"tensor"`, `"scalar"`, `"vector"`, `"memref"` or `"other"` |
---| `element` | the type of one element: `"f32"` |
---| `bits`, `bytes` | the width of one element, and the memory that it takes |
---| `float` | whether the elements are floating-point numbers |
---| `rank`, `shape` | a dynamic extent is `false`: `{ 4, false }` |
---Returns a record.
---@return { text: string, kind: string, element: string, bits: integer, bytes: integer, float: boolean, rank: integer, shape: (integer|false)[] }
function Values:type() end

---Goes to every op that has one of the values as an operand.
---Returns the users, in program order.
---@param what? kiln.Pattern # Keeps only the ops that this name, matcher or predicate takes.
---@return kiln.Handle
function Values:users(what) end

return kiln
