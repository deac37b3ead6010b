// For test benches: sets a core's arguments, starts it, and prints its count of cycles. Then again, with `stalls` set.
module weft_bench_host #(
    parameter NAME = "",
    parameter WORDS = 1,
    parameter FILE = "",
    parameter PATIENCE = 100_000_000  // In cycles.
) (
    input  wire        clock,
    input  wire        reset,
    input  wire        has_received,
    output wire        restart,
    output reg         stalls,
    output wire        is_done,

    output wire [15:0] s_axi_awaddr,
    output wire        s_axi_awvalid,
    input  wire        s_axi_awready,
    output wire [31:0] s_axi_wdata,
    output wire [3:0]  s_axi_wstrb,
    output wire        s_axi_wvalid,
    input  wire        s_axi_wready,
    input  wire [1:0]  s_axi_bresp,
    input  wire        s_axi_bvalid,
    output wire        s_axi_bready,
    output wire [15:0] s_axi_araddr,
    output wire        s_axi_arvalid,
    input  wire        s_axi_arready,
    input  wire [31:0] s_axi_rdata,
    input  wire [1:0]  s_axi_rresp,
    input  wire        s_axi_rvalid,
    output wire        s_axi_rready
);
  localparam [2:0] BEGIN = 0, WRITE = 1, WRITTEN = 2, RUN = 3, READ = 4, ANSWER = 5, DONE = 6;

  reg [31:0] arguments[0:WORDS-1];
  initial $readmemh(FILE, arguments);

  reg [2:0] state;
  integer   word, waited;  // The word after the last argument is the start.

  assign restart = reset || state == BEGIN;
  assign is_done = state == DONE;
  assign s_axi_awaddr = word == WORDS ? 16'h00 : 16'h20 + {word[13:0], 2'd0};
  assign s_axi_wdata = word == WORDS ? 1 : arguments[word];
  assign s_axi_wstrb = 4'hf;
  assign s_axi_awvalid = state == WRITE;
  assign s_axi_wvalid = state == WRITE;
  assign s_axi_bready = 1'b1;
  assign s_axi_araddr = 16'h08;
  assign s_axi_arvalid = state == READ;
  assign s_axi_rready = 1'b1;

  always @(posedge clock) begin
    waited <= restart || is_done ? 0 : waited + 1;
    if (reset) begin
      state <= BEGIN;
      stalls <= 1'b0;
    end else if (waited > PATIENCE || (s_axi_bvalid && s_axi_bresp != 0) || (s_axi_rvalid && s_axi_rresp != 0)) begin
      $fatal(1, "FAIL: %0s does not end, or refuses a register", NAME);
    end else if (state == BEGIN) begin
      state <= WRITE;
      word <= 0;
    end else if (state == WRITE && s_axi_awready && s_axi_wready) begin
      state <= WRITTEN;
    end else if (state == WRITTEN && s_axi_bvalid) begin
      state <= word == WORDS ? RUN : WRITE;
      word <= word + 1;
    end else if (state == RUN && has_received) begin
      state <= READ;
    end else if (state == READ && s_axi_arready) begin
      state <= ANSWER;
    end else if (state == ANSWER && s_axi_rvalid) begin
      $display("%0s: %0d cycles %0s", NAME, s_axi_rdata, stalls ? "with random stalls" : "with nothing stalled");
      state <= stalls ? DONE : BEGIN;
      stalls <= 1'b1;
    end
  end
endmodule
