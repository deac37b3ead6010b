// a + b + carry, in 2 cycles: a half in each.
module weft_long_add #(
    parameter WIDTH = 64
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] a,
    input  wire [WIDTH-1:0] b,
    input  wire             carry,
    output reg  [WIDTH-1:0] y
);
  localparam LOW = WIDTH / 2, HIGH = WIDTH - LOW;

  reg [LOW:0]    low;
  reg [HIGH-1:0] high_a, high_b;
  always @(posedge clock) begin
    low <= {1'b0, a[LOW-1:0]} + {1'b0, b[LOW-1:0]} + {{LOW{1'b0}}, carry};
    {high_a, high_b} <= {a[WIDTH-1:LOW], b[WIDTH-1:LOW]};
    y <= {high_a + high_b + {{HIGH - 1{1'b0}}, low[LOW]}, low[LOW-1:0]};
  end
endmodule
