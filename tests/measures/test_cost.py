import torch
from torch.nn.functional import conv2d, scaled_dot_product_attention

from clinrecon.measures.cost import count_macs
from clinrecon.networks.swinmr import SwinMRSize


def test_convolutions_and_attention_are_counted():
    image, kernel, tokens = torch.ones(1, 3, 10, 10), torch.ones(5, 3, 3, 3), torch.ones(2, 4, 64, 16)
    assert count_macs(lambda: conv2d(image, kernel)) == 8 * 8 * 5 * 3 * 9
    assert count_macs(lambda: scaled_dot_product_attention(tokens, tokens, tokens)) == 2 * 4 * 2 * 64 * 64 * 16


def test_the_papers_swinmr_has_the_papers_operations():
    network = SwinMRSize(preset="paper").build().eval()
    with torch.no_grad():
        per_pixel = count_macs(lambda: network(torch.ones(1, 1, 16, 16))) / 16**2
    assert abs(per_pixel * 256**2 / 800.73e9 - 1) < 0.02
