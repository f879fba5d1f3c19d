"""The works that a methods paragraph may cite. One that is not here is listed as it was cited."""

REFERENCES = {
    "Burge et al. 2008": "Burge, J., Ernst, M. O., & Banks, M. S. (2008). The statistical determinants of"
    " adaptation rate in human reaching. Journal of Vision, 8(4):20, 1–19.",
    "Ernst & Banks 2002": "Ernst, M. O., & Banks, M. S. (2002). Humans integrate visual and haptic"
    " information in a statistically optimal fashion. Nature, 415, 429–433.",
    "Körding et al. 2007": "Körding, K. P., Beierholm, U., Ma, W. J., Quartz, S., Tenenbaum, J. B., & Shams,"
    " L. (2007). Causal inference in multisensory perception. PLoS ONE, 2(9), e943.",
    "Wozny et al. 2010": "Wozny, D. R., Beierholm, U. R., & Shams, L. (2010). Probability matching as a"
    " computational strategy used in perception. PLoS Computational Biology, 6(8).",
}
