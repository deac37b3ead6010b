// For test benches: checks an AXI4-Stream against a file. Each line is a beat, and then the bits of it that count.
module weft_bench_sink #(
    parameter NAME = "",
    parameter WIDTH = 8,
    parameter BEATS = 1,
    parameter FILE = ""
) (
    input  wire             clock,
    input  wire             restart,
    input  wire             stalls,
    input  wire [WIDTH-1:0] tdata,
    input  wire             tvalid,
    output wire             tready,
    input  wire             tlast,
    output wire             has_received,
    output reg              has_failed
);
  reg [2*WIDTH-1:0] lines[0:BEATS-1];
  initial $readmemh(FILE, lines);

  wire pauses;
  weft_bench_coin #(.SEED(0)) coin (.clock(clock), .heads(pauses));

  integer          received, k;
  wire [WIDTH-1:0] wanted, mask;
  assign {wanted, mask} = lines[received];
  assign tready = !(stalls && pauses);
  assign has_received = received == BEATS;

  always @(posedge clock) begin
    if (restart) begin
      received <= 0;
      has_failed <= 1'b0;
    end else if (tvalid && tready) begin
      received <= received + 1;
      if (has_received || (tdata & mask) !== (wanted & mask) || tlast !== (received == BEATS - 1)) begin
        $display("%0s: beat %0d is wrong", NAME, received);
        for (k = 0; k < WIDTH; k = k + 8) begin
          if ((tdata[k+:8] & mask[k+:8]) !== (wanted[k+:8] & mask[k+:8]))
            $display("  bits %0d:%0d are %h, not %h", k + 7, k, tdata[k+:8], wanted[k+:8]);
        end
        has_failed <= 1'b1;
      end
    end
  end
endmodule
