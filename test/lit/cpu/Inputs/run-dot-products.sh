# run-dot-products.sh CPU MODEL FUNCTION...
# Compiles each function for CPU under the default schedule, runs it for each of its `// CALL:`
# lines, and compares with the evaluator. Code for AArch64 runs under qemu. Code for x86 runs here,
# with models in the place of the dot-product instructions.
set -euo pipefail
inputs=$(dirname "$0") cpu=$1 model=$2
[[ $cpu == neoverse* ]] && cc="aarch64-linux-gnu-gcc -static" run="qemu-aarch64 -cpu max" || cc=cc run=
$cc -c "$inputs/call_kernel.c" -o call_kernel.o
for function in "${@:3}"; do
  kiln opt "$model" --function="$function" --cpu="$cpu" --emit=llvm \
    -e 'require("kiln.default").dispatch(func, target)' | sed "s/@kiln\.$function(/@kernel(/" >kernel.ll
  if [[ $run ]]; then
    grep -q 'call .*@llvm.aarch64.neon.*dot' kernel.ll
    llc -O1 -filetype=obj kernel.ll -o kernel.o
  else
    python3 "$inputs/model_intrinsics.py" <kernel.ll |
      llc -O1 -filetype=obj -relocation-model=pic -o kernel.o
  fi
  $cc call_kernel.o kernel.o -lm -o call
  grep "^// CALL: $function " "$model" | while read -r _ _ _ types; do
    echo "$cpu: $function $types"
    $run ./call . $types >flags
    kiln run "$model" --function="$function" --target=ref -s none --flagfile=flags --quiet
  done
done
