"""Limits far above real use. Past one, the user gets a quick refusal instead of a hung machine.

The comments are the manual's table of limits.
"""

SOURCE_BYTES = 2_000_000  # bytes in a .conn or .lang file
DATA_BYTES = 500_000_000  # bytes in a corpus or lexicon, once unzipped
DATA_LINES = 20_000_000  # lines in a corpus or lexicon
LINE_CHARACTERS = 1_000_000  # characters in one such line
TABLE_CELLS = 50_000_000  # cells in a table
NESTING = 100  # brackets, operators, copies or mixes inside one another
INCLUDES = 100  # files that one model includes
LAYERS = 500  # layers
LAYER_UNITS = 200_000  # units in a layer
NETWORK_UNITS = 2_000_000  # units in a network
BLOCKS = 48  # blocks in a transformer
HEADS = 64  # heads in one of its blocks
WEIGHTS = 200_000_000  # weights in a network
SENTENCE_WORDS = 1_000  # words in a sentence
CORPUS_ITEMS = 5_000_000  # items in a corpus
SUBJECTS = 100_000  # subjects, summed over variants and swept combinations
DRAWN_MODELS = 2_000  # subjects with drawn parameters, summed over swept combinations
VARIANTS = 1_000  # variants times swept combinations
UPDATES = 10**11  # updates in a stage
REPEATS = 50_000_000  # items in an epoch, with their `repeat`s
GROWING_EPOCHS = 10_000_000  # epochs or updates of a stage that has `first`
CHECKPOINTS = 100_000  # checkpoints in a stage
BATCH_DRAWS = 500_000_000  # words in a batch times units with `dropout` or `noise`
TEST_CELLS = 200_000_000  # rows times columns of one subject's test at one checkpoint
TRIALS = 1_000_000  # priming trials in one test, or its `repeats`
PRIMING_CELLS = 10_000  # combinations of the factors in `each`
FILLERS = 50_000_000  # fillers in one test, over all its trials
CLUSTERED_WORDS = 10_000  # words that one test clusters
DECODED_CATEGORIES = 1_000  # categories that one test decodes
COMPARED_ITEMS = 1_000  # different items in a test of `similarity`, which make 499,500 pairs
LISTED_CELLS = 1_000  # combinations of the entries of named lists in one result
PREDICTORS = 100  # predictors in a regression, or values of one that is text
CROSSED_EFFECTS = 5_000  # random effects in a regression, besides those of its largest grouping
RECURSION_DEPTH = 30  # the `depth` of a grammar
GRAMMAR_CASES = 300_000  # cases that the messages and rules of one language unfold into
MESSAGE_PARTS = 300  # clauses and phrases in one message
SENTENCE_STEPS = 100_000  # rules that are used for one sentence
LISTED = 1_000_000  # messages or sentences that are listed one by one
OPEN_PARSES = 200_000  # ways in which one beginning of a sentence can go on
DISTINCT_PAIRS = 10  # `ROLE != ROLE` conditions on one message
CODED_NUMBERS = 250_000_000  # items or ticks of a corpus, times the units of one input or target
